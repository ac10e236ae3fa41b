// What the model receives in a new session is compared with what the original session sent it.

import assert from "node:assert/strict";
import test from "node:test";
import { assertResumed, historyThrough, recordedOpenCode } from "../../support/agents/opencode.mjs";
import { history } from "../../support/models/openai-chat.mjs";
import { PNG } from "../../support/image.mjs";
import { Terminal } from "../../support/terminal.mjs";
import { timeline } from "../../support/timeline.mjs";

test("a session of three runs", async (t) => {
  const { sandbox, project, model, opencode } = await recordedOpenCode(t);
  const server = await opencode.serve();
  await server.prompt("One", [
    [{ thinking: "A file is needed." }, opencode.write("one.txt", "1\n", "one")],
    "Did one.",
  ]);
  const calls = ["a", "b", "c"].map((name) => opencode.write(name, name, `write_${name}`));
  await server.prompt("Two", [["Three files.", ...calls], "Did two."]);
  await server.prompt("Three", [opencode.shell("echo 3 > three.txt", "three"), "Did three."]);
  const { session } = await timeline(sandbox);
  const turnback = (...args) => sandbox.turnback(...args, "--session", session.id);
  const whole = history(model.requests("Three").at(-1));

  await t.test("continues from inside a batch of calls, and is told of later changes", async () => {
    const { launch } = await turnback("continue", "write_b");
    const blocks = historyThrough(model.requests("Three")[0], "write_b");
    const expected = blocks.filter(({ id }) => id !== "write_c");
    const notice = assertResumed(await opencode.resume(launch, "Go on"), expected, "Go on");
    assert.match(notice, /Turnback.*three\.txt/);
    const { runs } = await timeline(sandbox);
    assert.equal(runs.at(-1).title, "Go on");
  });

  await t.test("starts anew without its middle run", async () => {
    const { launch } = await turnback("context", "--drop", "run:2", "--new", "--print");
    const start = (prompt) => whole.findIndex(({ text }) => text === prompt);
    const reply = { role: "assistant", type: "text", text: "Did three." };
    const expected = [...whole.slice(0, start("Two")), ...whole.slice(start("Three")), reply];
    assertResumed(await opencode.resume(launch, "Without two"), expected, "Without two");
  });

  await t.test("opens in the terminal with its history, a prompt and attachments", async () => {
    sandbox.home.write({ "the spec.md": "Totals are rounded.\n", "shot.png": PNG });
    const prompt = '/not a command, $(nor) {env:HOME} "this"';
    const files = ["the spec.md", "shot.png"].map((name) => `--attach=${sandbox.home.path(name)}`);
    const { launch } = await turnback(
      "continue",
      "run:1",
      "--print",
      `--prompt=${prompt}`,
      ...files,
    );
    model.script(prompt, ["Understood."]);
    const terminal = new Terminal(sandbox, launch);

    const request = await model.firstRequest(prompt);
    const attached = assertResumed(
      request,
      historyThrough(model.requests("Two")[0], "Did one."),
      prompt,
    );
    assert.match(attached, /Totals are rounded\./);
    assert.ok(
      history(request).some(({ image_url }) => image_url?.url.startsWith("data:image/png")),
    );
    await terminal.shows("Did one.");
    await terminal.shows("Understood.");
    terminal.press("\x03");
  });

  await t.test("is rolled back to its start, which is an empty conversation", async () => {
    const { launch } = await turnback("rollback", "run:1", "--before", "--yes");
    const request = await opencode.resume(launch, "Afresh", [opencode.write("new.txt", "n\n")]);
    assertResumed(request, [], "Afresh");
    assert.deepEqual(Object.keys(project.picture()), ["new.txt"]);
    assert.equal((await timeline(sandbox)).session.id, session.id);
  });
});
