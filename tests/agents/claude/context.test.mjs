// Choosing what the model is given, and measuring and compacting that.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { assertResumed, historyThrough, recordedClaude } from "../../support/agents/claude.mjs";
import { PNG } from "../../support/image.mjs";
import { history, SUMMARY } from "../../support/models/anthropic.mjs";
import { Terminal } from "../../support/terminal.mjs";
import { timeline } from "../../support/timeline.mjs";

const USED = 1200 + 9000 + 150;

const meter = async (sandbox) => (await sandbox.turnback("sessions")).sessions[0].context;

const compactions = async (sandbox) =>
  (await timeline(sandbox)).checkpoints.flatMap(({ compaction }) => compaction ?? []);

async function twoRuns(t) {
  const world = await recordedClaude(t);
  await world.claude.prompt("One", [world.claude.write("a.txt", "a\n"), "Did one."]);
  await world.claude.prompt("Two", ["Did two."]);
  return world;
}

/** A launch of a copy of the session, which is to compact at `tokens`. */
async function compactingAt(sandbox, tokens) {
  const config = `[agents.claude]\ncompact-at = ${tokens}\n`;
  fs.writeFileSync(`${sandbox.turnbackHome}/config.toml`, config);
  return (await sandbox.turnback("continue", "run:2", "--print")).launch;
}

test("without its middle run, a session keeps signed thinking only before the gap", async (t) => {
  const { sandbox, model, claude } = await recordedClaude(t);
  for (const name of ["One", "Two", "Three"]) {
    const step = [{ thinking: `About ${name}` }, claude.write(name, name, `toolu_${name}`)];
    // The last request all but fills the window, as if with what is then dropped.
    const size = name === "Three" ? [{ promptTokens: 990_000 }] : [];
    await claude.prompt(name, [step, [`Did ${name}.`, ...size]]);
  }
  const { launch } = await sandbox.turnback("context", "--drop", "run:2", "--new", "--print");

  const whole = history(model.requests("Three").at(-1));
  const start = (prompt) => whole.findIndex(({ text }) => text?.trim() === prompt);
  const expected = [
    ...whole.slice(0, start("Two")),
    ...whole.slice(start("Three")).filter(({ type }) => type !== "thinking"),
    { role: "assistant", type: "text", text: "Did Three." },
  ];
  assert.deepEqual(
    expected.filter(({ signature }) => signature).map(({ thinking }) => thinking),
    ["About One"],
  );
  assertResumed(await claude.resume(launch, "Go on"), expected, "Go on");
});

test("a launch opens with its history, and sends its prompt as text with attachments", async (t) => {
  const { sandbox, model } = await twoRuns(t);
  const open = async (...more) =>
    new Terminal(sandbox, (await sandbox.turnback("continue", "run:2", "--print", ...more)).launch);
  sandbox.home.write({ "the spec.md": "Totals are rounded.\n", "shot.png": PNG });
  const files = ["the spec.md", "shot.png"].map((name) => sandbox.home.path(name));

  const prompt = ["\\/clear the cart", ...files.map((file) => `@"${file}"`)].join("\n\n");
  model.script(prompt, ["Cleared."]);
  const terminal = await open("--prompt=/clear the cart", ...files.map((it) => `--attach=${it}`));
  const blocks = history(await model.firstRequest(prompt));
  assert.ok(blocks.some(({ text }) => text === "Did two."));
  assert.match(JSON.stringify(blocks), /Totals are rounded\./);
  assert.ok(blocks.some(({ source }) => source?.data === PNG.toString("base64")));
  await terminal.shows("two.");
  await terminal.shows("Cleared.");

  model.script("mcp", ["That is also a subcommand."]);
  await open("--prompt=mcp");
  assert.ok(historyThrough(await model.firstRequest("mcp"), "Did two.").length);
});

test("a compaction that fails changes nothing, and its retry leaves a summary", async (t) => {
  const { sandbox, model, claude } = await twoRuns(t);
  const before = await meter(sandbox);
  assert.deepEqual([before.used, before.window, before.estimated], [USED, 1_000_000, false]);

  const summary = model.summary;
  model.summary = { error: "No summaries today" };
  const args = ["compact", "--resume", "--prompt", "Not sent"];
  const { stderr } = await sandbox.run("turnback", args, { code: 1 });
  assert.match(stderr, /No summaries today/);
  assert.deepEqual(await meter(sandbox), before);

  model.summary = summary;
  const { launch } = await sandbox.turnback("compact");
  const [failed, done, ...others] = await compactions(sandbox);
  assert.deepEqual(
    [failed.status, failed.failure],
    ["failed", "API Error: 400 No summaries today"],
  );
  assert.deepEqual([done.status, done.automatic, done.tokensBefore], ["done", false, USED]);
  assert.deepEqual(others, []);
  assert.equal((await meter(sandbox)).used, done.tokensAfter);

  const texts = history(await claude.resume(launch, "Three")).map(({ text }) => text?.trim());
  assert.ok(texts.some((text) => text?.includes(SUMMARY)));
  assert.ok(!texts.includes("One"));
});

for (const tokens of [50_000, 400_000]) {
  test(`a launch compacts at ${tokens} tokens if that is configured`, async (t) => {
    const { sandbox, claude } = await twoRuns(t);
    const filling = (size) => [claude.write(`${size}.txt`, "x"), { promptTokens: size }];
    const launch = await compactingAt(sandbox, tokens);
    await claude.resume(launch, "Fill", [filling(tokens - 1000), filling(tokens), "Filled."]);

    const [{ status, automatic, tokensBefore }, ...others] = await compactions(sandbox);
    assert.deepEqual([status, automatic, others], ["done", true, []]);
    assert.ok(tokensBefore >= tokens);
    assert.equal((await meter(sandbox)).compactsAt, tokens);
  });
}

test("an automatic compaction that fails says why, and the run goes on", async (t) => {
  const { sandbox, model, claude } = await twoRuns(t);
  model.summary = { error: "No summaries today" };
  const filling = [claude.write("b.txt", "b\n"), { promptTokens: 90_000 }];
  await claude.resume(await compactingAt(sandbox, 80_000), "Fill", [filling, "Filled."]);

  assert.deepEqual(
    (await compactions(sandbox)).map(({ status, automatic, failure }) => [
      status,
      automatic,
      failure,
    ]),
    [["failed", true, "API Error: 400 No summaries today"]],
  );
  assert.equal((await timeline(sandbox)).message("Filled.").kind, "reply");
});
