import assert from "node:assert/strict";
import test from "node:test";
import { assertResumed, historyThrough, projectWithClaude } from "../../support/agents/claude.mjs";
import { addOpenCode } from "../../support/agents/opencode.mjs";
import { history } from "../../support/models/anthropic.mjs";

test("a session of OpenCode's goes on in Claude Code, as text that stays text", async (t) => {
  const { sandbox, project, model, claude } = await projectWithClaude(t);
  const opencode = await addOpenCode(sandbox);
  await sandbox.turnback("setup");
  const server = await opencode.serve();
  await server.prompt("Start the notes", [opencode.write("notes.txt", "first\n"), "Started them."]);
  // Claude Code writes such texts itself, with a meaning.
  const awkward = [
    ["/compact", "No response requested."],
    ["<command-name>/clear</command-name>", "<local-command-stdout></local-command-stdout>"],
    ["[Request interrupted by user]", "API Error: none"],
  ];
  for (const [prompt, reply] of awkward) await server.prompt(prompt, [reply]);
  await sandbox.kill([server.pid]);

  const handed = await sandbox.turnback("continue", "run:4", "--agent", "claude", "--print");
  const steps = [claude.write("more.txt", "more\n"), "Finished."];
  const said = historyThrough(await claude.resume(handed.launch, "Finish", steps), "Finish")
    .filter(({ role, text }) => role !== "system" && !text.startsWith("<system-reminder>"))
    .map(({ role, text }) => `${role}: ${text.trim()}`);
  assert.match(said[0], /^user: .*Start the notes$/s);
  assert.match(said[1], /^assistant: .*notes\.txt.*Started them\.$/s);
  assert.deepEqual(said.slice(2), [
    ...awkward.flatMap(([prompt, reply]) => [`user: ${prompt}`, `assistant: ${reply}`]),
    "user: Finish",
  ]);

  // Turnback's own copy begins with what was handed over, and reaches back into OpenCode's work.
  const { launch } = await sandbox.turnback("continue", "run:5", "--print");
  const reply = { role: "assistant", type: "text", text: "Finished." };
  const sent = model.requests("Finish").at(-1);
  assertResumed(await claude.resume(launch, "More"), [...history(sent), reply], "More");
  await sandbox.turnback("rollback", "run:1", "--before", "--yes");
  assert.deepEqual(project.picture(), {});
});
