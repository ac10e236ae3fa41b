// Questions and Escape exist only in the terminal UI.

import assert from "node:assert/strict";
import test from "node:test";
import { projectWithGemini, recordedGemini } from "../../support/agents/gemini.mjs";
import { history } from "../../support/models/gemini.mjs";
import { Terminal } from "../../support/terminal.mjs";
import { changes, endings, timeline } from "../../support/timeline.mjs";
import { until } from "../../support/until.mjs";

test("a launch opens with its history, and questions and Escape are recorded", async (t) => {
  const { sandbox, project, model, gemini } = await recordedGemini(t);
  await gemini.prompt("One", ["The first reply."]);
  const before = project.picture();
  const write = gemini.write("a.txt", "a\n");
  const endless = gemini.shell("touch begun; tail -f /dev/null");
  model.script("/usr is next", [write, endless]);
  const { launch } = await sandbox.turnback("continue", "run:1", "--prompt", "/usr is next");

  const terminal = new Terminal(sandbox, launch);
  await terminal.shows("The first reply.");
  assert.deepEqual(
    history(await model.firstRequest("/usr is next")).map(({ text }) => text),
    ["One", "The first reply.", "\u200b/usr is next"],
  );

  const waits = ({ nativeId: id }) =>
    timeline(sandbox, ({ checkpoints }) =>
      checkpoints.some(({ nativeId, status }) => nativeId === id && status === "waiting"),
    );
  await waits(write);
  await terminal.shows("Allow once");
  terminal.press("\r");
  await waits(endless);
  await terminal.shows("Allow execution");
  terminal.press("\r");
  await until("the command to begin", () => project.has("begun"));
  await timeline(sandbox, ({ call }) => call(endless.nativeId).status === "running");
  terminal.press("\x1b");

  const { call, runs } = await timeline(sandbox);
  assert.deepEqual(changes(call(write.nativeId)), ["created a.txt"]);
  assert.equal(call(endless.nativeId).status, "interrupted");

  model.script("Fail", [{ error: "Refused" }]);
  await terminal.shows("Request cancelled");
  terminal.press("Fail");
  await terminal.shows("Fail");
  await until("the prompt to be sent", () => (terminal.press("\r"), model.requests("Fail")[0]));
  const failed = await timeline(sandbox, ({ runs }) => runs.at(-1).failure);
  assert.match(endings(failed).join("|"), /^completed\|cancelled\|error: Refused/);

  const prompt = runs.at(-1).checkpoints[0].id;
  await sandbox.turnback("rollback", prompt, "--before", "--yes");
  assert.deepEqual(project.picture(), before);
});

test("without hooks, a launch's prompt has its history too", async (t) => {
  const { sandbox, model, gemini } = await projectWithGemini(t);
  await gemini.prompt("One", ["The first reply."]);
  assert.deepEqual(endings(await timeline(sandbox)), ["completed"]);
  model.script("It's $TWO", ["The second reply."]);
  const { launch } = await sandbox.turnback("continue", "run:1", "--prompt", "It's $TWO");

  await new Terminal(sandbox, launch).shows("The first reply.");
  assert.deepEqual(
    history(await model.firstRequest("It's $TWO")).map(({ text }) => text),
    ["One", "The first reply.", "It's $TWO"],
  );
});
