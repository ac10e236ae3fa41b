// Agents as an editor runs them over ACP.

import assert from "node:assert/strict";
import test from "node:test";
import { acpEditor } from "../../support/acp.mjs";
import { QUICK_AGENTS } from "../../support/agents/all.mjs";
import { timeline } from "../../support/timeline.mjs";

/** Pi has no ACP mode, and Gemini CLI's has a test of its own. */
const LEFT_OUT = ["pi", "gemini"];

for (const [name, recorded] of QUICK_AGENTS) {
  if (LEFT_OUT.includes(name)) continue;
  test(`over ACP, ${name} is recorded, and lists and loads its continuation`, async (t) => {
    const { sandbox, project, model, [name]: agent } = await recorded(t);
    const editor = await acpEditor(sandbox, agent.acp);
    const first = await editor.newSession();
    model.script("Write two files", [
      agent.shell("echo 1 > kept.txt"),
      agent.shell("echo 2 > cut.txt"),
    ]);
    await editor.prompt(first, "Write two files");
    const calls = (await timeline(sandbox)).checkpoints.filter(({ kind }) => kind === "tool");

    const { nativeId } = await sandbox.turnback("continue", calls[0].id);
    await sandbox.turnback("revert", calls[1].id, "--yes");

    assert.deepEqual([project.has("kept.txt"), project.has("cut.txt")], [true, false]);
    if (!agent.acp.hasNoList)
      assert.ok((await editor.list()).includes(nativeId), "it is not listed");
    await editor.load(nativeId);
    const shown = editor.updates.filter(({ sessionId }) => sessionId === nativeId);
    assert.match(JSON.stringify(shown), /Write two files/);
    model.script("Go on", [agent.shell("echo 3 > later.txt")]);
    await editor.prompt(nativeId, "Go on");
    const sent = JSON.stringify(await model.firstRequest("Go on"));
    assert.deepEqual([sent.includes("1 > kept.txt"), sent.includes("2 > cut.txt")], [true, false]);
    const { runs } = await timeline(sandbox);
    assert.deepEqual(
      runs.map(({ title }) => title),
      ["Write two files", "Go on"],
    );
    await sandbox.turnback("rollback", "--files-only", "--yes");
    assert.equal(project.has("later.txt"), false);
    // A thread that only makes a title would be a third.
    await agent.acp.askedForTitle?.();
    assert.equal((await sandbox.turnback("sessions")).total, 2);
  });
}
