// Sessions from before `turnback setup`, of which there is only what OpenCode kept.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import {
  assertResumed,
  historyThrough,
  projectWithOpenCode,
} from "../../support/agents/opencode.mjs";
import { timeline } from "../../support/timeline.mjs";

const nested = (indent) => {
  const body = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map((n) => `${indent}${indent}step(${n});\n`);
  return `class A {\n${indent}run() {\n${body.join("")}${indent}}\n}\n`;
};

const FILES = {
  "a.txt": "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n",
  "dos.txt": "\uFEFFx\r\ny\r\n",
  "spaces.js": nested("  "),
  "tabs.js": nested("\t"),
  "whole.txt": "  the old text",
};

test("an imported session's edits are undone, and it continues once it is deleted", async (t) => {
  const { sandbox, project, model, opencode } = await projectWithOpenCode(t, FILES);
  const server = await opencode.serve();
  await server.prompt("Look", [opencode.read("a.txt"), "Looked."]);
  const before = project.picture();
  await server.prompt("Change", [
    opencode.edit("a.txt", "one", "ONE"),
    opencode.edit("dos.txt", "y", "Y"),
    opencode.edit("spaces.js", "(6)", "(5)"),
    // OpenCode matches this although it is indented wrongly.
    opencode.edit("tabs.js", "step(6);\n step(7);", "\t\tleap();"),
    opencode.write("whole.txt", "the new text\n"),
    opencode.subagent("Add a file", [opencode.write("new.txt", "new\n"), "Added."]),
  ]);
  opencode.session = (await server.act("fork")).id;
  await server.prompt("In the fork");
  await sandbox.kill([server.pid]);
  assert.match(project.read("tabs.js"), /leap/);
  project.write({ "a.txt": project.read("a.txt").replace("eight", "8") });

  const database = () => ["", "-wal"].map((end) => fs.readFileSync(opencode.database + end));
  const untouched = database();
  const [original] = (await sandbox.turnback("import")).sessions;
  assert.equal((await sandbox.turnback("import")).records, 0);
  assert.deepEqual(database(), untouched);
  const { sessions } = await sandbox.turnback("sessions");
  const fork = await sandbox.turnback("timeline", sessions.find(({ id }) => id !== original).id);
  assert.deepEqual(
    fork.runs.map(({ title }) => title),
    ["Look", "Change", "In the fork"],
  );
  assert.equal(fork.session.parent, original);

  fs.rmSync(sandbox.home.path(".local/share/opencode"), { recursive: true });
  const { launch } = await sandbox.turnback("rollback", "run:1", "--session", original, "--yes");
  const kept = { ...before["a.txt"], bytes: FILES["a.txt"].replace("eight", "8") };
  assert.deepEqual(project.picture(), { ...before, "a.txt": kept });
  const expected = historyThrough(model.requests("Change")[0], "Looked.");
  assertResumed(await opencode.resume(launch, "Again"), expected, "Again");
});

test("an export imports, and what it cannot prove is named, not guessed at", async (t) => {
  const files = { ".gitignore": "secret\n", secret: "mine\n", "a.txt": "a\n", gone: "  g\n" };
  const { sandbox, project, opencode } = await projectWithOpenCode(t, files);
  opencode.configure({ model: "scripted/gpt-5" });
  await opencode.prompt("Make some", [
    opencode.patch(["*** Add File: added.txt", "+  a", "*** Update File: a.txt", "@@", "-a", "+A"]),
    opencode.patch(["*** Add File: secret", "+overwritten", "*** Delete File: gone"]),
    opencode.shell("echo b > echoed.txt", "shell"),
    opencode.subagent("Do a part", [opencode.shell("touch part.txt"), "Did."], { id: "task" }),
  ]);
  await sandbox.run("sh", ["-c", `opencode export ${opencode.session} > ~/export.json`]);
  // Turnback would find the session in the database by itself.
  fs.renameSync(sandbox.home.path(".local/share/opencode"), sandbox.home.path("moved"));
  await sandbox.turnback("import", sandbox.home.path("export.json"));
  assert.equal((await timeline(sandbox)).runs[0].title, "Make some");

  const args = ["--json", "rollback", "run:1", "--before", "--yes"];
  const { gaps } = JSON.parse((await sandbox.run("turnback", args, { code: 3 })).stdout);
  assert.deepEqual(gaps.map(({ nativeId }) => nativeId).sort(), ["shell", "task"]);
  assert.deepEqual([project.has("added.txt"), project.read("a.txt")], [false, "a\n"]);
  assert.deepEqual([project.read("gone"), project.read("secret")], ["  g\n", "overwritten\n"]);

  // The database adds the subagent's records, and nothing a second time.
  const stored = sandbox.home.path(`moved/opencode.db/${opencode.session}`);
  const { records } = await sandbox.turnback("import", stored);
  assert.equal(records, 5);
});
