import assert from "node:assert/strict";
import test from "node:test";
import * as claudes from "../../support/agents/claude.mjs";
import { addOpenCode, historyThrough } from "../../support/agents/opencode.mjs";
import { Terminal } from "../../support/terminal.mjs";
import { timeline } from "../../support/timeline.mjs";

test("a session goes from Claude Code to an OpenCode that has never run, and back", async (t) => {
  const { sandbox, project, claude } = await claudes.projectWithClaude(t);
  const opencode = await addOpenCode(sandbox);
  await sandbox.turnback("setup");
  await claude.prompt("Start the notes", [claude.write("notes.txt", "first\n"), "Started them."]);
  await timeline(sandbox);
  const handOver = async (run, agent, ...more) =>
    (await sandbox.turnback("continue", run, "--agent", agent, "--print", ...more)).launch;

  const prompt = "/usr/bin is not the place. Go on";
  opencode.model.script(prompt, [opencode.edit("notes.txt", "first", "second"), "Went on."]);
  const terminal = new Terminal(sandbox, await handOver("run:1", "opencode", "--prompt", prompt));
  const given = historyThrough(await opencode.model.firstRequest(prompt), prompt);
  assert.deepEqual(
    given.map(({ role }) => role),
    ["user", "assistant", "user"],
  );
  assert.match(given[0].text, /Start the notes/);
  assert.match(given[1].text, /notes\.txt.*Started them\./s);
  const { session } = await timeline(
    sandbox,
    ({ session, checkpoints }) => !session.active && checkpoints.at(-1).summary === "Went on.",
  );
  terminal.press("\x03");
  assert.deepEqual([session.agent, project.read("notes.txt")], ["opencode", "second\n"]);

  // Turnback's own copy of that session begins with what was handed over.
  const { launch } = await sandbox.turnback("continue", "run:2", "--print");
  assert.deepEqual(historyThrough(await opencode.resume(launch, "More"), prompt), given);

  const request = await claude.resume(await handOver("run:2", "claude"), "Finish");
  const said = claudes.historyThrough(request, "Finish").filter(({ role }) => role !== "system");
  assert.ok(said.every(({ type }) => type === "text"));
  const text = said.map(({ role, text }) => `<${role}>${text}`).join("");
  assert.match(text, /Start the notes.*<assistant>.*Started them\..*<user>.*Go on/s);
  assert.match(text, /Go on.*<assistant>.*notes\.txt.*Went on\..*<user>Finish$/s);
});
