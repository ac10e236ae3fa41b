// What the model receives in a new session is compared with what the original session sent it.

import assert from "node:assert/strict";
import test from "node:test";
import { assertResumed, historyThrough, recordedClaude } from "../../support/agents/claude.mjs";
import { history, SUMMARY } from "../../support/models/anthropic.mjs";
import { PROMPTS, REPLIES, threeRuns } from "../../support/shop.mjs";
import { timeline } from "../../support/timeline.mjs";

test("continuing in the middle of a run keeps the history up to that call", async (t) => {
  const { sandbox, project, model, claude, pictures } = await threeRuns(t);
  const { launch, notes } = await sandbox.turnback("continue", "toolu_discount");

  const expected = historyThrough(model.requests(PROMPTS[2])[0], "toolu_discount");
  const context = assertResumed(await claude.resume(launch, "Go on"), expected, "Go on");
  // No file is written, so both are told that later changes are still there.
  assert.deepEqual(project.picture(), pictures[3]);
  assert.match(context, /src\/cart\.js/);
  assert.notDeepEqual(notes, []);
});

test("continuing inside a batch of parallel calls leaves out the later ones", async (t) => {
  const { sandbox, model, claude } = await recordedClaude(t);
  const calls = ["a", "b", "c"].map((name) => claude.write(name, name, `toolu_${name}`));
  await claude.prompt("Write three", [calls]);
  const { launch } = await sandbox.turnback("continue", "toolu_b");

  const blocks = historyThrough(model.requests("Write three").at(-1), "toolu_b");
  const expected = blocks.filter(({ id }) => id !== "toolu_c");
  assertResumed(await claude.resume(launch, "Go on"), expected, "Go on");
});

test("continuing before a compaction has the full history, and after it the summary", async (t) => {
  const { sandbox, model, claude } = await recordedClaude(t);
  await claude.prompt("One", [claude.write("a.txt", "a\n"), "Wrote a."]);
  await claude.prompt("Two", [claude.write("b.txt", "b\n"), "Wrote b."]);
  await claude.prompt("/compact");
  await claude.prompt("Three", [claude.write("c.txt", "c\n"), "Wrote c."]);
  await claude.prompt("Four", ["Nothing to do."]);
  const { checkpoints, message } = await timeline(sandbox);
  assert.equal(checkpoints.filter(({ kind }) => kind === "compaction").length, 1);

  const before = await sandbox.turnback("continue", message("Wrote a.").id);
  const full = historyThrough(model.requests("Two")[0], "Wrote a.");
  assertResumed(await claude.resume(before.launch, "Early"), full, "Early");

  const after = await sandbox.turnback("continue", message("Wrote c.").id);
  const compacted = historyThrough(model.requests("Four")[0], "Wrote c.");
  assert.ok(compacted.some(({ text }) => text?.includes(SUMMARY)));
  assertResumed(await claude.resume(after.launch, "Late"), compacted, "Late");
});

test("a rollback resumes the same session, shortened, and its new work can be undone", async (t) => {
  const { sandbox, project, model, claude, pictures } = await threeRuns(t);
  const outcome = await sandbox.turnback("rollback", "run:2", "--before", "--yes");
  assert.equal(outcome.undonePrompt, PROMPTS[1]);

  const edit = claude.edit("src/cart.js", "=== 0", "< 1");
  const request = await claude.resume(outcome.launch, "Another way", [edit]);
  assertResumed(request, historyThrough(model.requests(PROMPTS[1])[0], REPLIES[0]), "Another way");
  assert.match(project.read("src/cart.js"), /length < 1/);

  const { session, runs } = await timeline(sandbox);
  assert.equal(session.id, outcome.session);
  assert.deepEqual(
    runs.map(({ row }) => row.dimmed),
    [false, true, true, false],
  );
  await sandbox.turnback("rollback", "run:4", "--before", "--yes");
  assert.deepEqual(project.picture(), pictures[1]);
});

test("a rollback to before the first prompt starts an empty conversation", async (t) => {
  const { sandbox, claude } = await threeRuns(t);
  const { launch, session } = await sandbox.turnback("rollback", "run:1", "--before", "--yes");

  const blocks = history(await claude.resume(launch, "Afresh"));
  assert.deepEqual(
    blocks.filter(({ role, text }) => role === "assistant" || text === PROMPTS[0]),
    [],
  );
  assert.equal((await timeline(sandbox)).session.id, session);
});

test("a prompt in the old conversation after a rollback says what was rolled back", async (t) => {
  const { sandbox, model, claude } = await threeRuns(t);
  await sandbox.turnback("rollback", "run:2", "--yes");
  await claude.prompt("Still here");

  const request = model.requests("Still here")[0];
  const attached = history(request).slice(historyThrough(request, "Still here").length);
  assert.ok(attached.some(({ text }) => /Turnback/.test(text) && /README\.md/.test(text)));
});
