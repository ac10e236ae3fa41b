import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedOpenCode } from "../../support/agents/opencode.mjs";
import { history } from "../../support/models/openai-chat.mjs";

async function assertUndisturbed({ project, model, opencode }) {
  const steps = [opencode.write("a.txt", "a\n"), opencode.shell("echo b > b.txt")];
  await opencode.prompt("Write", steps);
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["a\n", "b\n"]);
  assert.deepEqual(
    history(model.requests("Write").at(-1)).flatMap(({ text }) => text ?? []),
    ["Write", "Wrote file successfully.", "(no output)"],
  );
}

test("a missing hook program does not get in the agent's way", async (t) => {
  const world = await recordedOpenCode(t);
  const { sandbox, opencode } = world;
  await sandbox.turnback("daemon", "stop");
  fs.rmSync(`${sandbox.turnbackHome}/bin/turnback`);
  await assertUndisturbed(world);

  const { agents } = await sandbox.turnback("status");
  assert.equal(agents.find(({ name }) => name === "opencode").hooks, "broken");
  await sandbox.turnback("setup", "--remove");
  assert.equal(fs.existsSync(opencode.plugin), false);
});

test("a hook program that hangs is waited for once", async (t) => {
  const world = await recordedOpenCode(t);
  const { sandbox, opencode } = world;
  const program = `${sandbox.turnbackHome}/bin/turnback`;
  fs.rmSync(program);
  fs.writeFileSync(program, "#!/bin/sh\necho >> ~/tries\nexec tail -f /dev/null\n", {
    mode: 0o700,
  });
  const plugin = fs.readFileSync(opencode.plugin, "utf8");
  fs.writeFileSync(opencode.plugin, plugin.replace(/(DEADLINE_MS =) \S+;/, "$1 2000;"));

  await assertUndisturbed(world);
  assert.equal(sandbox.home.read("tries"), "\n");
});
