// Codex's terminal UI runs its threads in a background server, which outlives the terminal.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedCodex, withoutPlaceholders } from "../../support/agents/codex.mjs";
import { Gate } from "../../support/gate.mjs";
import { timeline } from "../../support/timeline.mjs";

const BACK = ["rollback", "run:1", "--before", "--yes"];

test("--agent-stopped stops what works on behind a closed tab, and no other session", async (t) => {
  const { sandbox, project, codex } = await recordedCodex(t, { kept: "kept\n" });
  const before = project.picture();
  const [own, helpers, others] = [1, 2, 3].map(() => new Gate(sandbox));
  const [spawn] = codex.subagent("Help", [codex.shell(`${helpers.command}; rm kept`)]);
  const terminal = await codex.open("Build it", [
    codex.write("early", "a\n"),
    spawn,
    codex.shell(`${own.command}; echo a > late`),
    () => new Promise(() => {}),
  ]);
  await Promise.all([own.reached(), helpers.reached()]);
  const session = ["--session", (await timeline(sandbox, () => true)).session.id];
  await codex.open("Wait", [codex.shell(others.command), () => new Promise(() => {})]);
  await others.reached();
  await terminal.close();

  await sandbox.run("turnback", [...BACK, ...session], { code: 1 });
  assert.ok(await own.isWaitedAt());
  await sandbox.turnback(...BACK, ...session, "--agent-stopped");

  const waiting = await Promise.all([own, helpers, others].map((gate) => gate.isWaitedAt()));
  assert.deepEqual(waiting, [false, false, true]);
  assert.deepEqual(withoutPlaceholders(project), before);
  const { sessions } = await sandbox.turnback("sessions");
  assert.deepEqual(sessions.map(({ title, active }) => [title, active]).sort(), [
    ["Build it", false],
    ["Wait", true],
  ]);
});
