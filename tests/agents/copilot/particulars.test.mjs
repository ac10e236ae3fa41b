// What only Copilot CLI does: questions and subagents whose hooks do not say whose they are.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedCopilot } from "../../support/agents/copilot.mjs";
import { Gate } from "../../support/gate.mjs";
import { SUMMARY } from "../../support/models/anthropic.mjs";
import { Terminal } from "../../support/terminal.mjs";
import { changes, endings, timeline } from "../../support/timeline.mjs";
import { until } from "../../support/until.mjs";

test("questions are answered and left, and a launch opens with its history and a file", async (t) => {
  const { sandbox, project, model, copilot } = await recordedCopilot(t, { "rate.txt": "20%\n" });
  const steps = [
    copilot.shell("sh -c 'touch yes'", "toolu_yes"),
    copilot.shell("sh -c 'touch no'", "toolu_no"),
  ];
  const terminal = await copilot.open("Ask me", steps, []);
  const waits = (command) => (it) =>
    it.checkpoints.some(({ summary, status }) => summary.includes(command) && status === "waiting");
  await timeline(sandbox, waits("touch yes"));
  await terminal.shows("Do you want");
  terminal.press("\r");
  await timeline(sandbox, waits("touch no"));
  await terminal.shows("Do you want");
  project.write({ "mine.txt": "mine\n" });
  terminal.press("\x1b");

  const read = await timeline(
    sandbox,
    (it) => it.checkpoints.at(-1).status === "denied" && !it.session.active,
  );
  const outcome = (id) => [read.call(id).status, ...changes(read.call(id))];
  assert.deepEqual(["toolu_yes", "toolu_no"].map(outcome), [["done", "created yes"], ["denied"]]);
  assert.deepEqual(endings(read), ["cancelled"]);

  const prompt = "/usr is not the place";
  const attached = ["--prompt", prompt, "--attach", project.path("rate.txt"), "--print"];
  const { launch } = await sandbox.turnback("continue", "toolu_yes", ...attached);
  new Terminal(sandbox, launch);
  await timeline(sandbox, ({ checkpoints }) => checkpoints.at(-1).summary === "Done.");
  assert.match(
    JSON.stringify(model.requests("Ask me").at(-1).messages),
    /Ask me.*touch yes.*\/usr is not the place.*rate\.txt/,
  );
});

test("a compaction leaves a summary, which is what a continuation sends", async (t) => {
  const { sandbox, copilot } = await recordedCopilot(t);
  await copilot.prompt("Begin", [copilot.shell("echo marmalade"), "Begun."]);
  const { launch } = await sandbox.turnback("compact");

  const sent = JSON.stringify((await copilot.resume(launch, "Go on")).messages);
  assert.ok(sent.includes(SUMMARY) && !sent.includes("echo marmalade"), sent);
});

test("a subagent's subagent, and a command in the background, stay in the one session", async (t) => {
  const { sandbox, project, copilot } = await recordedCopilot(t);
  const inner = copilot.subagent("Go deeper", [copilot.write("deep.txt", "deep\n")]);
  const background = copilot.shell("echo later", undefined, { mode: "async" });
  await copilot.prompt("Delegate", [copilot.subagent("Go deep", [inner]), background, "Done."]);

  const { runs } = await timeline(sandbox);
  assert.deepEqual([(await sandbox.turnback("sessions")).total, runs.length], [1, 1]);
  assert.ok(project.has("deep.txt"));
  await sandbox.turnback("revert", "run:1", "--yes");
  assert.deepEqual(project.picture(), {});
});

test("what is typed after ! while the agent's script runs is not taken for the script's", async (t) => {
  const { sandbox, project, copilot } = await recordedCopilot(t);
  const gate = new Gate(sandbox);
  const terminal = await copilot.open("Build", [
    copilot.shell(`${gate.command}; touch own`),
    "Built.",
  ]);
  await gate.reached();
  await copilot.type(terminal, "echo typed > mine");
  await until("the typed command", () => project.has("mine"));
  await timeline(sandbox, ({ checkpoints }) =>
    checkpoints.some(({ tool, status }) => tool === "!" && status === "done"),
  );
  gate.open();
  await timeline(sandbox);

  await sandbox.run("turnback", ["revert", "run:1", "--yes"], { code: 3 });
  assert.deepEqual(Object.keys(project.picture()), ["mine"]);
});
