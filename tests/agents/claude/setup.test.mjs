import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithClaude, recordedClaude } from "../../support/agents/claude.mjs";
import { history } from "../../support/models/anthropic.mjs";
import { changes, timeline } from "../../support/timeline.mjs";

test("removing the hooks gives the settings back, and recording stops", async (t) => {
  const { sandbox, claude } = await projectWithClaude(t);
  const settings = () => JSON.parse(fs.readFileSync(claude.settings, "utf8"));
  const original = settings();
  await sandbox.turnback("setup");
  assert.deepEqual(settings().permissions, original.permissions);

  await sandbox.turnback("setup", "--remove");
  assert.deepEqual(settings(), original);
  await claude.prompt("Run it", [claude.shell("echo a > a.txt", "toolu_shell")]);
  await sandbox.turnback("import");
  const call = (await timeline(sandbox)).call("toolu_shell");
  assert.deepEqual([changes(call), call.gaps.length], [[], 1]);
});

test("a missing hook program does not get in the agent's way", async (t) => {
  const { sandbox, project, model, claude } = await recordedClaude(t);
  await sandbox.turnback("daemon", "stop");
  fs.rmSync(`${sandbox.turnbackHome}/bin/turnback`);

  await claude.prompt("Write", [claude.write("a.txt", "a\n"), claude.shell("echo b > b.txt")]);
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["a\n", "b\n"]);
  assert.doesNotMatch(JSON.stringify(history(model.requests("Write").at(-1))), /bin\/turnback/);
});

test("a hook starts the daemon", async (t) => {
  const { sandbox, claude } = await recordedClaude(t);
  await sandbox.turnback("daemon", "stop");
  await claude.prompt("Run it", [claude.shell("echo a > a.txt", "toolu_shell")]);
  assert.deepEqual(changes((await timeline(sandbox)).call("toolu_shell")), ["created a.txt"]);
});
