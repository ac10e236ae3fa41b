import assert from "node:assert/strict";
import test from "node:test";
import {
  assertResumed,
  historyThrough,
  LIMIT,
  recordedOpenCode,
} from "../../support/agents/opencode.mjs";
import { history, SUMMARY, USAGE } from "../../support/models/openai-chat.mjs";
import { timeline } from "../../support/timeline.mjs";

const USED = USAGE.prompt + USAGE.completion;

test("the context of a session", async (t) => {
  const { sandbox, model, opencode } = await recordedOpenCode(t);
  opencode.configure({ compaction: { tail_turns: 1 } });
  const server = await opencode.serve();
  const replied = (text) => (read) =>
    !read.session.active && read.checkpoints.at(-1).summary === text;
  const meter = async () => (await sandbox.turnback("sessions")).sessions[0].context;
  const compactions = async () =>
    (await timeline(sandbox)).checkpoints.flatMap(({ compaction }) => compaction ?? []);

  await t.test("is measured", async () => {
    await server.prompt("One", ["Did one."]);
    await timeline(sandbox, replied("Did one."));
    const { used, window, compactsAt } = await meter();
    assert.deepEqual([used, window, compactsAt], [USED, 200_000, LIMIT.context - LIMIT.output]);
  });

  await t.test("is compacted when full, within the run, and continues as it was", async () => {
    const filling = [opencode.write("a.txt", "a\n"), { promptTokens: 195_000 }];
    await server.prompt("Two", [filling, "Did two."]);
    await server.prompt("Three", ["Did three."]);
    const { runs } = await timeline(sandbox, replied("Did three."));
    assert.deepEqual(
      runs[1].checkpoints.map(({ kind }) => kind),
      ["prompt", "tool", "compaction", "reply"],
    );
    const [{ status, automatic, tokensBefore }] = await compactions();
    assert.deepEqual([status, automatic, tokensBefore], ["done", true, 195_150]);
  });

  await t.test("stays as it is when a compaction fails", async () => {
    const before = await meter();
    model.summary = { error: "No summaries today" };
    const { stdout, stderr } = await sandbox.run("turnback", ["compact"], { code: 1 });
    assert.match(stdout + stderr, /No summaries today/);
    const [, ...failed] = await compactions();
    assert.deepEqual(
      failed.map(({ status, failure }) => [status, failure]),
      [["failed", "No summaries today"]],
    );
    assert.deepEqual(await meter(), before);
  });

  await t.test("is compacted on request", async () => {
    model.summary = "A second summary.";
    const { checkpoint, launch } = await sandbox.turnback("compact");
    const { status, automatic, tokensBefore } = checkpoint.compaction;
    assert.deepEqual([status, automatic, tokensBefore], ["done", false, USED]);
    // The agent's own instructions are nearly all of it, and they still count.
    const { used, estimated } = await meter();
    assert.ok(estimated && Math.abs(used - USED) < 100, `${used} tokens`);

    const texts = history(await opencode.resume(launch, "Four")).map(({ text }) => text);
    assert.deepEqual(texts.slice(1), ["A second summary.", "Three", "Did three.", "Four"]);
  });

  await t.test("continues from after a compaction with its summary and its tail", async () => {
    const expected = historyThrough(model.requests("Three")[0], "Did two.");
    assert.deepEqual(
      expected.slice(1, 3).map(({ text }) => text),
      [SUMMARY, "Two"],
    );
    const { launch } = await sandbox.turnback("continue", "run:2", "--print");
    assertResumed(await opencode.resume(launch, "Again"), expected, "Again");
  });
});
