// Under --acp, Gemini CLI runs its hooks around a run, but not around its calls.

import assert from "node:assert/strict";
import test from "node:test";
import { acpEditor } from "../../support/acp.mjs";
import { recordedGemini } from "../../support/agents/gemini.mjs";
import { timeline } from "../../support/timeline.mjs";

test("over ACP its edits go back, and its commands are said not to be recorded", async (t) => {
  const { sandbox, project, model, gemini } = await recordedGemini(t, {
    "a.txt": "a\n",
    "b.txt": "b\n",
  });
  const editor = await acpEditor(sandbox, { argv: ["gemini", "--acp"] });
  model.script("Change both", [gemini.edit("a.txt", "a", "changed"), gemini.shell("rm b.txt")]);
  await editor.prompt(await editor.newSession(), "Change both");
  await timeline(sandbox);

  const { agents, gaps } = await sandbox.turnback("status");
  assert.match(agents.find(({ name }) => name === "gemini").message, /not recorded under --acp/);
  assert.match(gaps[0].reason, /rm b\.txt: it ran without a snapshot/);
  await sandbox.run("turnback", ["rollback", "--yes", "--include", "b.txt"], { code: 3 });
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["a\n", "b\n"]);
});
