// Edited, compacted and handed-over conversations, as the model receives them.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../../support/agents/claude.mjs";
import {
  addCodex,
  assertResumed,
  historyThrough,
  recordedCodex,
} from "../../support/agents/codex.mjs";
import { history } from "../../support/models/anthropic.mjs";
import { SUMMARY, textOf, USAGE } from "../../support/models/openai-responses.mjs";
import { timeline } from "../../support/timeline.mjs";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const outline = (items) => items.map((item) => item.call_id ?? (textOf(item) || item.type));

test("a dropped run is left out, with the reasoning that came after it", async (t) => {
  const { sandbox, model, codex } = await recordedCodex(t);
  for (const name of ["One", "Two", "Three"]) {
    const steps = [[{ thinking: `About ${name}` }, codex.write(name, name, `call_${name}`)]];
    await codex.prompt(name, [...steps, `Wrote ${name}.`]);
  }
  const { session } = await timeline(sandbox);
  const without = async (run, prompt) => {
    const args = ["context", session.id, "--drop", run, "--new", "--print"];
    const { launch } = await sandbox.turnback(...args);
    return historyThrough(await codex.resume(launch, prompt), prompt);
  };
  const run = (name) => [name, `call_${name}`, `call_${name}`, `Wrote ${name}.`];

  const first = historyThrough(model.requests("Two")[0], "Wrote One.");
  const items = await without("run:2", "No middle");
  assert.deepEqual(items.slice(0, first.length), first);
  assert.deepEqual(outline(items.slice(first.length)), [...run("Three"), "No middle"]);

  const opening = outline(model.requests("One")[0].input.slice(0, -1));
  const expected = [...opening, ...run("Two"), ...run("Three"), "No start"];
  assert.deepEqual(outline(await without("run:1", "No start")), expected);
});

test("a session goes from Claude Code to Codex and back, with attachments", async (t) => {
  const { sandbox, project, model, claude } = await recordedClaude(t);
  const codex = await addCodex(sandbox);
  await sandbox.turnback("setup");
  await codex.trustHooks();
  await claude.prompt("Write a", [claude.write("a.txt", "a\n"), "Claude wrote a."]);
  sandbox.home.write({
    "spec.md": "Carts hold items.\n",
    "shot.png": Buffer.from(PIXEL, "base64"),
  });

  const attach = ["spec.md", "shot.png"].flatMap((name) => ["--attach", sandbox.home.path(name)]);
  const there = await sandbox.turnback(
    "continue",
    "run:1",
    "--agent",
    "codex",
    "--prompt",
    "Write b",
    ...attach,
  );
  const steps = [codex.write("b.txt", "b\n"), "Codex wrote b."];
  const { input } = await codex.resume(there.launch, "Write b", steps);
  assert.deepEqual([input[0].role, input[1].role], ["user", "assistant"]);
  assert.match(textOf(input[0]), /Write a/);
  assert.match(textOf(input[1]), /a\.txt[^]*Claude wrote a\./);
  assert.ok(input.some(({ type }) => type === "additional_tools"));
  const prompt = input.findLast(({ role }) => role === "user");
  assert.match(textOf(prompt), /Write b[^]*spec\.md[^]*Carts hold items\./);
  assert.ok(prompt.content.some(({ type }) => type === "input_image"));

  const reply = (await timeline(sandbox)).message("Codex wrote b.").id;
  const again = await sandbox.turnback("continue", reply);
  const resumed = await codex.resume(again.launch, "Go on");
  assert.deepEqual(outline(resumed.input.slice(0, input.length)), outline(input));

  const back = await sandbox.turnback("continue", reply, "--agent", "claude");
  await claude.resume(back.launch, "Back again");
  const said = history(model.requests("Back again")[0]).map(({ text }) => text);
  assert.match(
    said.join("\n"),
    /Write a[^]*Claude wrote a\.[^]*Write b[^]*b\.txt[^]*Codex wrote b\./,
  );
  assert.deepEqual(Object.keys(project.picture()), ["a.txt", "b.txt"]);
});

test("the meter shows the context, and a compaction may fail and be tried again", async (t) => {
  const { sandbox, model, codex } = await recordedCodex(t);
  await codex.prompt("One", [codex.write("a", "a", "call_a"), "Wrote a."]);
  const meter = async () => (await sandbox.turnback("sessions")).sessions[0].context;
  const full = await meter();
  assert.deepEqual([full.used, full.window], [USAGE.input + USAGE.output, 258_400]);

  model.summary = { error: "No summary today" };
  const { stdout } = await sandbox.run("turnback", ["--json", "compact"], { code: 1 });
  assert.match(JSON.parse(stdout).error.message, /failed: No summary today/);
  assert.deepEqual(await meter(), full);

  model.summary = SUMMARY;
  const { launch } = await sandbox.turnback("compact");
  const { checkpoints } = await timeline(sandbox);
  const compactions = checkpoints.flatMap(({ compaction }) => compaction ?? []);
  assert.deepEqual(
    compactions.map(({ status, automatic }) => [status, automatic]),
    [
      ["failed", false],
      ["done", false],
    ],
  );
  assert.equal(compactions[1].tokensBefore, full.used);
  assert.equal((await meter()).used, compactions[1].tokensAfter);
  const { input } = await codex.resume(launch, "Go on");
  assert.ok(input.some((item) => textOf(item).endsWith(SUMMARY)));
  assert.ok(!outline(input).includes("call_a"));
});

test("a launch compacts at the configured size, and either side of that continues", async (t) => {
  const { sandbox, model, codex } = await recordedCodex(t);
  await sandbox.turnback("daemon", "stop");
  sandbox.home.write({ ".turnback/config.toml": "[agents.codex]\ncompact-at = 10000\n" });
  await codex.prompt("One", [codex.write("a", "a"), "First."]);
  const { launch } = await sandbox.turnback("continue", "run:1");
  const compacted = await codex.resume(launch, "Two", ["Second."]);
  assert.ok(compacted.input.some((item) => textOf(item).endsWith(SUMMARY)));

  const { session, checkpoints, message } = await timeline(sandbox);
  assert.equal(session.context.compactsAt, 10_000);
  const compactions = checkpoints.flatMap(({ compaction }) => compaction ?? []);
  assert.deepEqual(
    compactions.map(({ status, automatic }) => [status, automatic]),
    [["done", true]],
  );
  const from = async (text, prompt) => {
    const { launch } = await sandbox.turnback("continue", message(text).id);
    return codex.resume({ ...launch, argv: launch.argv.slice(0, 3) }, prompt);
  };
  const early = historyThrough(await from("First.", "Early"), "First.");
  assert.deepEqual(early.slice(0, -1), model.requests("One").at(-1).input);
  const late = await from("Second.", "Late");
  assertResumed(late, [...compacted.input, historyThrough(late, "Second.").at(-1)], "Late");
});
