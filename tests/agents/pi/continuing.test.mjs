// What the model receives in a new session is compared with what the original session sent it.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithClaude } from "../../support/agents/claude.mjs";
import { Pi, projectWithPi, recordedPi, WINDOW } from "../../support/agents/pi.mjs";
import { history as claudeHistory } from "../../support/models/anthropic.mjs";
import { history, SUMMARY, USAGE } from "../../support/models/openai-chat.mjs";
import { Terminal } from "../../support/terminal.mjs";
import { timeline } from "../../support/timeline.mjs";

const said = (role, text) => ({ role, type: "text", text });

test("continuing inside a batch of calls keeps the history up to that call", async (t) => {
  const { sandbox, project, model, pi } = await recordedPi(t);
  const calls = ["a", "b", "c"].map((name) => pi.write(name, name, name));
  await pi.prompt("Write three", [
    pi.shell("echo hello"),
    [{ thinking: "Hm." }, "Writing.", ...calls],
    pi.write("d", "d"),
  ]);
  const { launch } = await sandbox.turnback("continue", "b");

  const blocks = history(await pi.resume(launch, "Go on", [pi.write("e", "e")]));
  const expected = history(model.requests("Write three")[2]).filter(({ id }) => id !== "c");
  assert.deepEqual(blocks.slice(0, -1), [...expected, said("user", "Go on")]);
  assert.match(blocks.at(-1).text, /Turnback.*"d"/);

  await sandbox.turnback("rollback", "run:2", "--before", "--yes");
  assert.deepEqual(Object.keys(project.picture()), ["a", "b", "c", "d"]);
});

test("a dropped run does not reach the model, and an empty conversation starts", async (t) => {
  const { sandbox, model, pi } = await recordedPi(t);
  await pi.prompt("One", [pi.shell("echo 1"), "One."]);
  await pi.prompt("Two", [pi.shell("echo 2"), "Two."]);
  // The context ends up full, and Pi must not take the shorter one for full too.
  pi.configure({ compaction: { enabled: false } });
  await pi.prompt("Three", [pi.shell("echo 3"), ["Three.", { promptTokens: WINDOW - 1000 }]]);
  pi.configure({});
  const { session } = await timeline(sandbox);
  const original = model.requests("Three").at(-1);
  const all = [...history(original), said("assistant", "Three.")];

  for (const number of [2, 1]) {
    const args = [session.id, "--drop", `run:${number}`, "--new", "--print"];
    const request = await pi.resume(
      (await sandbox.turnback("context", ...args)).launch,
      `Without ${number}`,
    );
    const expected = all.toSpliced(4 * (number - 1), 4);
    assert.deepEqual(history(request), [...expected, said("user", `Without ${number}`)]);
    assert.deepEqual([request.messages[0], request.tools], [original.messages[0], original.tools]);
  }

  const { launch } = await sandbox.turnback(
    "continue",
    "run:1",
    "--before",
    "--session",
    session.id,
  );
  assert.deepEqual(history(await pi.resume(launch, "Afresh")), [said("user", "Afresh")]);
});

test("the meter is right, and a compaction fails with its cause or shortens the history", async (t) => {
  const { sandbox, model, pi } = await recordedPi(t);
  // Pi would not compact a history as short as this.
  pi.configure({ compaction: { keepRecentTokens: 1 } });
  await pi.prompt("One", ["First."]);
  await pi.prompt("Two", ["Second."]);
  const [{ context }] = (await sandbox.turnback("sessions")).sessions;
  assert.deepEqual(
    [context.used, context.window, context.compactsAt],
    [USAGE.prompt + USAGE.completion, WINDOW, WINDOW - 16_384],
  );

  model.summary = { error: "No summaries today" };
  const { stdout, stderr } = await sandbox.run("turnback", ["compact"], { code: 1 });
  assert.match(stdout + stderr, /No summaries today/);

  model.summary = SUMMARY;
  const { launch, checkpoint } = await sandbox.turnback("compact");
  assert.deepEqual(
    [checkpoint.compaction.status, checkpoint.compaction.automatic],
    ["done", false],
  );
  const compacted = history(await pi.resume(launch, "Three", ["Third."]));
  assert.ok(compacted[0].text.includes(SUMMARY));
  assert.deepEqual(compacted.slice(1), [said("assistant", "Second."), said("user", "Three")]);

  const later = await sandbox.turnback("continue", (await timeline(sandbox)).message("Third.").id);
  assert.deepEqual(history(await pi.resume(later.launch, "Four")).slice(0, -2), compacted);
});

test("an imported session is undone from its records, and continues once deleted", async (t) => {
  const files = {
    "a.txt": "\t1\n2\n3\n4\n5\n6\n7",
    "dos.txt": "\ufeffx\r\ny\r\n",
    "own.txt": "mine\n",
  };
  const { sandbox, project, model, pi } = await projectWithPi(t, files);
  const before = project.picture();
  await pi.prompt("Change", [
    pi.edit("a.txt", "\t1", "one"),
    pi.edit("dos.txt", "x", "X\nZ"),
    pi.write("new.txt", "new\n"),
    pi.write("own.txt", "replaced\n"),
    "Changed.",
  ]);
  project.write({ "a.txt": project.read("a.txt").replace("7", "seven") });
  const expected = { ...project.picture(), "dos.txt": before["dos.txt"] };
  expected["a.txt"] = { ...before["a.txt"], bytes: "\t1\n2\n3\n4\n5\n6\nseven" };
  delete expected["new.txt"];

  model.script("In a fork", []);
  await sandbox.run("pi", ["--fork", pi.transcript(), "-p", "In a fork"]);
  assert.equal((await sandbox.turnback("import")).sessions.length, 2);
  assert.equal((await sandbox.turnback("import")).records, 0);
  fs.rmSync(sandbox.home.path(".pi/agent/sessions"), { recursive: true });

  // Pi does not record whether a write replaced a file, so each is deleted only on request.
  const own = ["run:1", "--session", pi.session];
  await sandbox.turnback(
    "rollback",
    ...own,
    "--before",
    "--files-only",
    "--include",
    "new.txt",
    "--exclude",
    "own.txt",
    "--yes",
  );
  assert.deepEqual(project.picture(), expected);

  const { launch } = await sandbox.turnback("continue", ...own);
  assert.deepEqual(history(await pi.resume(launch, "Again")), [
    ...history(model.requests("Change").at(-1)),
    said("assistant", "Changed."),
    said("user", "Again"),
  ]);
});

test("a session goes from Claude Code to Pi's terminal UI with a file, and back", async (t) => {
  const { sandbox, project, claude } = await projectWithClaude(t, { "spec.md": "In cents." });
  const pi = await Pi.start(sandbox);
  await sandbox.turnback("setup");
  await claude.prompt("Begin here", [claude.shell("echo from-claude"), "Claude began."]);

  const spec = project.path("spec.md");
  const sent = `<file name="${spec}">\nIn cents.\n</file>\nTake over`;
  pi.model.script(sent, [pi.shell("echo from-pi"), "Pi went on."]);
  const args = ["run:1", "--agent", "pi", "--prompt", "Take over", "--attach", spec, "--print"];
  const terminal = new Terminal(sandbox, (await sandbox.turnback("continue", ...args)).launch);
  await terminal.shows("Claude began.");
  const [prompt, reply, last] = history(await pi.model.firstRequest(sent));
  assert.match(prompt.text, /Begin here/);
  assert.match(reply.text, /echo from-claude.*Claude began\./s);
  assert.deepEqual([prompt.role, reply.role, last], ["user", "assistant", said("user", sent)]);

  await terminal.shows("Pi went on.");
  assert.equal((await timeline(sandbox)).runs.at(-1).title, "Take over");
  const back = await sandbox.turnback("continue", "run:2", "--agent", "claude", "--print");
  const texts = claudeHistory(await claude.resume(back.launch, "Finish")).map(({ text }) => text);
  assert.match(
    texts.join("\n"),
    /Begin here.*Claude began\..*Take over.*echo from-pi.*Pi went on\..*Finish/s,
  );
});

test("a continuation in a new lane cannot write into the old one", async (t) => {
  const { sandbox, project, model, pi } = await recordedPi(t);
  await pi.prompt("One", [pi.write(project.path("a"), "old")]);
  const { launch } = await sandbox.turnback("continue", "run:1", "--lane", "other", "--print");

  await pi.resume(launch, "Two", [pi.write(project.path("a"), "new")]);
  assert.equal(project.read("a"), "old");
  assert.match(history(model.requests("Two").at(-1)).at(-1).text, /other/);
});
