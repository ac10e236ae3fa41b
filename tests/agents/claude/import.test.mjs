// Sessions from before `turnback setup`, of which there is only the transcript.

import assert from "node:assert/strict";
import test from "node:test";
import { assertResumed, historyThrough, projectWithClaude } from "../../support/agents/claude.mjs";
import { timeline } from "../../support/timeline.mjs";

test("an imported session's edits are undone, and the person's stay", async (t) => {
  const files = { "a.txt": "one\ntwo\nthree\nfour\nfive\n", "dos.txt": "x\r\ny\r\n" };
  const { sandbox, project, model, claude } = await projectWithClaude(t, files);
  await claude.prompt("Look", [[claude.read("a.txt"), claude.read("dos.txt")], "Looked."]);
  const before = project.picture();
  await claude.prompt("Change", [
    claude.edit("a.txt", "one", "ONE"),
    claude.edit("dos.txt", "y", "Y"),
    claude.write("new.txt", "new\n"),
  ]);
  project.write({ "a.txt": project.read("a.txt").replace("five", "5") });

  assert.equal((await sandbox.turnback("import")).sessions.length, 1);
  assert.equal((await sandbox.turnback("import")).records, 0);
  assert.deepEqual(
    (await timeline(sandbox)).runs.map(({ title }) => title),
    ["Look", "Change"],
  );

  const { launch } = await sandbox.turnback("rollback", "run:1", "--yes");
  const kept = { ...before["a.txt"], bytes: "one\ntwo\nthree\nfour\n5\n" };
  assert.deepEqual(project.picture(), { ...before, "a.txt": kept });
  const expected = historyThrough(model.requests("Change")[0], "Looked.");
  assertResumed(await claude.resume(launch, "Again"), expected, "Again");
});

test("a shell command in an imported session is named as a gap, not guessed at", async (t) => {
  const { sandbox, project, claude } = await projectWithClaude(t);
  await claude.prompt("Make two", [
    claude.write("written.txt", "a\n"),
    claude.shell("echo b > echoed.txt", "toolu_shell"),
  ]);
  await sandbox.turnback("import", claude.transcript());

  const args = ["--json", "rollback", "run:1", "--before", "--yes"];
  const { gaps } = JSON.parse((await sandbox.run("turnback", args, { code: 3 })).stdout);
  assert.deepEqual(
    gaps.map(({ nativeId }) => nativeId),
    ["toolu_shell"],
  );
  assert.deepEqual(Object.keys(project.picture()), ["echoed.txt"]);
});
