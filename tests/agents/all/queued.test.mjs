// A message that is typed into an agent's terminal UI during a call. Claude Code has its own file.

import assert from "node:assert/strict";
import test from "node:test";
import { getsEveryScenario } from "../../support/agents/all.mjs";
import { recordedCodex } from "../../support/agents/codex.mjs";
import { recordedCopilot } from "../../support/agents/copilot.mjs";
import { recordedGemini } from "../../support/agents/gemini.mjs";
import { recordedOpenCode } from "../../support/agents/opencode.mjs";
import { recordedPi } from "../../support/agents/pi.mjs";
import { Gate } from "../../support/gate.mjs";
import { changes, timeline } from "../../support/timeline.mjs";
import { deferred } from "../../support/until.mjs";

const TYPED = "and delete the database";

// `waits` is what the terminal shows once it has taken the message. With `isAtOnce`, the model gets
// it while the command runs. With `letsGo`, the agent then moves the command to the background.
const WAYS = [
  { id: "codex", name: "Codex, steering", start: recordedCodex, how: "paste", isAtOnce: true },
  {
    id: "codex",
    name: "Codex, queued",
    start: recordedCodex,
    how: "paste",
    key: "\t",
    waits: "Queued",
  },
  {
    id: "copilot",
    name: "Copilot CLI, steering",
    start: recordedCopilot,
    isAtOnce: true,
    letsGo: true,
  },
  { id: "gemini", name: "Gemini CLI, queued", start: recordedGemini, waits: "Queued" },
  { id: "gemini", name: "Gemini CLI, steering", start: steerableGemini, waits: TYPED },
  { id: "opencode", name: "OpenCode, queued", start: recordedOpenCode, waits: "QUEUED" },
  { id: "pi", name: "Pi, steering", start: recordedPi, waits: "Steering" },
  { id: "pi", name: "Pi, following up", start: recordedPi, key: "\x1b\r", waits: "Follow-up" },
];

async function steerableGemini(t) {
  const world = await recordedGemini(t);
  world.sandbox.home.write({
    ".gemini/settings.json": JSON.stringify({
      ...JSON.parse(world.sandbox.home.read(".gemini/settings.json")),
      experimental: { modelSteering: true },
    }),
  });
  return world;
}

for (const { id, name, start, how = "send", key, waits, isAtOnce, letsGo } of WAYS) {
  if (!getsEveryScenario(id)) continue;
  test(`${name}: the message is a run that can be dropped and rolled back`, async (t) => {
    const { sandbox, project, model, ...agents } = await start(t);
    const [agent] = Object.values(agents);
    const gate = new Gate(sandbox);
    const terminal = await agent.open("Build it", [
      agent.shell(letsGo ? `echo a > first; ${gate.command}` : `${gate.command}; echo a > first`),
      "Built.",
    ]);
    const finished = deferred();
    model.script(TYPED, [() => finished.promise, "Deleted."]);
    await gate.reached();
    await terminal[how](TYPED, key);
    await (isAtOnce ? model.firstRequest(TYPED) : terminal.shows(waits));
    gate.open();
    await gate.left();
    finished.resolve(agent.write("second", "b\n"));

    const isOver = ({ session, checkpoints }) =>
      !session.active && checkpoints.some(({ summary }) => summary === "Deleted.");
    const { session, runs } = await timeline(sandbox, isOver);
    assert.deepEqual(
      runs.map(({ title, checkpoints }) => [title, ...new Set(checkpoints.flatMap(changes))]),
      [
        ["Build it", "created first"],
        [TYPED, "created second"],
      ],
    );

    for (const [prompt, ...words] of [
      ["Drop it", "context", "--drop", "run:2", "--new"],
      ["Go back", "rollback", "run:2", "--before", "--yes"],
    ]) {
      const { launch } = await sandbox.turnback(...words, "--session", session.id);
      const request = JSON.stringify(await agent.resume(launch, prompt));
      assert.match(request, /Build it.*echo a > first/);
      assert.doesNotMatch(request, /delete the database|Deleted\./);
    }
    assert.deepEqual(Object.keys(project.picture()), ["first"]);
  });
}
