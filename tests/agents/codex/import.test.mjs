// Sessions from before `turnback setup`, of which there is only the rollout.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import {
  assertResumed,
  historyThrough,
  MODES,
  projectWithCodex,
} from "../../support/agents/codex.mjs";
import { timeline } from "../../support/timeline.mjs";

const BACK = ["rollback", "run:1", "--before", "--yes"];

async function partialRollback(sandbox) {
  return JSON.parse((await sandbox.run("turnback", ["--json", ...BACK], { code: 3 })).stdout);
}

for (const mode of MODES) {
  test(`${mode} mode: patches are undone, and the session outlives its rollout`, async (t) => {
    const files = {
      "a.txt": "one\ntwo\nthree\nfour\nfive\n",
      "dos.txt": "x\r\n\ty\r\nz",
      "gone.txt": "gone\n",
      "old.txt": "old\nname\n",
      "redone.txt": "first\n",
    };
    const { sandbox, project, model, codex } = await projectWithCodex(t, files, mode);
    const before = project.picture();
    await codex.prompt("Look", ["Looked."]);
    await codex.prompt("Change", [
      codex.edit("a.txt", "one", "ONE"),
      codex.edit("dos.txt", "\ty", "  Y"),
      codex.patch("*** Update File: old.txt\n*** Move to: moved.txt\n@@\n-old\n+new\n"),
      codex.edit("moved.txt", "name", "NAME"),
      codex.write("scratch.txt", "scratch\n"),
      codex.patch(
        "*** Delete File: gone.txt\n*** Delete File: redone.txt\n*** Delete File: scratch.txt\n",
      ),
      codex.write("redone.txt", "second\n"),
    ]);
    project.write({ "a.txt": project.read("a.txt").replace("five", "5") });
    const after = project.picture();

    assert.equal((await sandbox.turnback("import")).sessions.length, 1);
    assert.equal((await sandbox.turnback("import")).records, 0);
    fs.rmSync(codex.transcript());

    const { launch } = await sandbox.turnback(
      "rollback",
      "run:1",
      "--include",
      "moved.txt",
      "--yes",
    );
    const kept = { ...before["a.txt"], bytes: "one\ntwo\nthree\nfour\n5\n" };
    assert.deepEqual(project.picture(), { ...before, "a.txt": kept });
    const expected = historyThrough(model.requests("Change")[0], "Looked.");
    assertResumed(await codex.resume(launch, "Again"), expected, "Again");
    await sandbox.turnback("redo", "--yes");
    assert.deepEqual(project.picture(), after);
  });
}

test("an added file may have replaced one, so it is deleted only on request", async (t) => {
  const { sandbox, project, codex } = await projectWithCodex(t);
  project.write({ "notes.txt": "the person's only copy\n" });
  await codex.prompt("Add", [
    codex.write("notes.txt", "the agent's\n"),
    ...codex.subagent("Add more", [codex.write("new.txt", "new\n")]),
  ]);
  await sandbox.turnback("import");
  const written = project.picture();

  const { stdout } = await sandbox.run("turnback", BACK, { code: 3 });
  assert.match(stdout, /notes\.txt.*wrote over an older file/);
  assert.deepEqual(project.picture(), written);
  await sandbox.turnback(...BACK, "--include", "new.txt", "--exclude", "notes.txt");
  assert.deepEqual(Object.keys(project.picture()), ["notes.txt"]);
});

test("commands, and a patch that failed halfway, are named as gaps", async (t) => {
  const { sandbox, project, codex } = await projectWithCodex(t, { "a.txt": "a\n" });
  await codex.prompt("Make", [
    codex.shell("touch touched", "call_shell"),
    codex.patch("*** Add File: half.txt\n+half\n*** Add File: a.txt/below\n+never\n"),
    codex.shell("tail -f /dev/null", "call_running", { yield_time_ms: 250 }),
  ]);
  await sandbox.turnback("import", codex.transcript());
  const { call, checkpoints } = await timeline(sandbox);
  const written = project.picture();

  const { gaps } = await partialRollback(sandbox);
  // Whether the rollout shows a command that was left running depends on how Codex exits.
  const scriptOf = (id) => checkpoints.find((it) => it.id === call(id).container)?.nativeId ?? id;
  assert.deepEqual(gaps.map(({ path, nativeId }) => path ?? scriptOf(nativeId)).sort(), [
    "a.txt/below",
    "call_running",
    "call_shell",
    "half.txt",
  ]);
  assert.deepEqual(project.picture(), written);
});
