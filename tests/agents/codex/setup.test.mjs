import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithCodex, recordedCodex } from "../../support/agents/codex.mjs";

async function hooks(sandbox) {
  return (await sandbox.turnback("status")).agents.find(({ name }) => name === "codex").hooks;
}

test("the hooks await the person's trust, and removing them gives the settings back", async (t) => {
  const { sandbox, codex } = await projectWithCodex(t);
  const own = { hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] } };
  const [settings, config] = [JSON.stringify(own, null, 2), fs.readFileSync(codex.config, "utf8")];
  fs.writeFileSync(codex.settings, settings);
  await sandbox.run("turnback", ["setup"], { code: 3 });
  assert.equal(await hooks(sandbox), "awaitingTrust");
  assert.equal(fs.readFileSync(codex.config, "utf8"), config);

  await codex.trustHooks();
  await sandbox.turnback("setup");
  assert.equal(await hooks(sandbox), "installed");

  await sandbox.turnback("setup", "--remove");
  assert.equal(fs.readFileSync(codex.settings, "utf8"), settings);
  assert.equal(await hooks(sandbox), "missing");
});

test("a missing hook program does not get in the agent's way", async (t) => {
  const { sandbox, project, model, codex } = await recordedCodex(t);
  await sandbox.turnback("daemon", "stop");
  fs.rmSync(`${sandbox.turnbackHome}/bin/turnback`);

  await codex.prompt("Write", [codex.write("a.txt", "a\n"), codex.shell("echo b > b.txt")]);
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["a\n", "b\n"]);
  assert.doesNotMatch(JSON.stringify(model.requests("Write").at(-1)), /bin\/turnback/);
});

test("a command that Codex's sandbox keeps from the daemon says so", async (t) => {
  const { sandbox, model, codex } = await projectWithCodex(t, {}, "direct");
  if (!codex.isSandboxed) return t.skip("this system does not allow Codex's sandbox");
  await sandbox.turnback("status");
  await codex.prompt("Look", [codex.shell("turnback timeline")]);
  assert.match(model.requests("Look").at(-1).input.at(-1).output, /Run the command outside it/);
});
