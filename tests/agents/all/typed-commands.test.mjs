// A command that the person types after `!` in an agent's terminal UI.

import assert from "node:assert/strict";
import test from "node:test";
import { QUICK_AGENTS } from "../../support/agents/all.mjs";
import { recordedCodex } from "../../support/agents/codex.mjs";
import { timeline } from "../../support/timeline.mjs";

const COMMAND = "rm -v marmalade.txt";

/** Cline has no such commands, and Qwen Code keeps no record of them. */
const LEFT_OUT = ["cline", "qwen"];

for (const [name, usual] of QUICK_AGENTS.filter(([name]) => !LEFT_OUT.includes(name))) {
  // Codex's older model opens with a question.
  const recorded = name === "codex" ? recordedCodex : usual;
  test(`${name}: a typed command has a row, is the person's, and is handed over`, async (t) => {
    const world = await recorded(t, { "marmalade.txt": "orange\n" });
    const { sandbox, project, [name]: agent } = world;
    const terminal = await agent.open("Begin", [agent.shell("touch own.txt"), "Begun it."]);
    const has = (text) => (it) => it.checkpoints.some(({ summary }) => summary === text);
    await timeline(sandbox, (it) => has("Begun it.")(it) && !it.session.active);
    await agent.type(terminal, COMMAND);

    const isDone = ({ summary, status }) => summary === COMMAND && status === "done";
    const isOver = ({ session, checkpoints }) => !session.active && checkpoints.some(isDone);
    const { message } = await timeline(sandbox, isOver);
    assert.deepEqual(
      [message(COMMAND).row.label, message(COMMAND).gaps],
      [`You ran ${COMMAND}`, []],
    );
    const { events } = await sandbox.turnback("search", "removed marmalade");
    assert.ok(events.some(({ label }) => label === `You ran ${COMMAND}`));
    await sandbox.turnback("revert", "run:1", "--yes");
    assert.deepEqual([project.has("own.txt"), project.has("marmalade.txt")], [false, false]);

    const other = name === "pi" ? "copilot" : "pi";
    await sandbox.turnback("continue", message(COMMAND).id, "--agent", other);
    const { stdout } = await sandbox.run("grep", [
      "-rh",
      "themselves",
      sandbox.home.path(`.${other}`),
    ]);
    assert.match(stdout, /The user ran this command themselves.*marmalade.*removed/);
  });
}
