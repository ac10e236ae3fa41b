// What the model receives in a new session is compared with what the original session sent it.

import assert from "node:assert/strict";
import test from "node:test";
import {
  assertResumed,
  historyThrough,
  MODES,
  recordedCodex,
} from "../../support/agents/codex.mjs";
import { textOf } from "../../support/models/openai-responses.mjs";
import { timeline } from "../../support/timeline.mjs";

for (const mode of MODES) {
  test(`${mode} mode: a cut keeps the history up to that call, also in a batch`, async (t) => {
    const { sandbox, model, codex } = await recordedCodex(t, {}, mode);
    const write = (name) => codex.write(name, name, `call_${name}`);
    await codex.prompt("One", [write("a"), "Wrote a."]);
    await codex.prompt("Two", [
      [{ thinking: "Now b." }, "Writing b.", write("b")],
      ["c", "d", "e"].map(write),
    ]);
    const original = model.requests("Two").at(-1);

    const { launch } = await sandbox.turnback("continue", "call_b");
    const request = await codex.resume(launch, "Go on");
    // No file is written, so the model is told that later changes are still there.
    assert.match(assertResumed(request, historyThrough(original, "call_b"), "Go on"), /"c", "d"/);
    assert.deepEqual(
      [request.instructions, request.tools],
      [original.instructions, original.tools],
    );

    const inBatch = await sandbox.turnback("continue", "call_d");
    const expected = historyThrough(original, "call_d").filter((it) => it.call_id !== "call_e");
    assertResumed(await codex.resume(inBatch.launch, "From d"), expected, "From d");
  });
}

test("a rollback resumes the same session, shortened or empty", async (t) => {
  const { sandbox, project, model, codex } = await recordedCodex(t);
  await codex.prompt("One", [codex.write("a", "a"), "Wrote a."]);
  await codex.prompt("Two", [codex.write("b", "b")]);
  const { launch, session } = await sandbox.turnback("rollback", "run:2", "--before", "--yes");

  const request = await codex.resume(launch, "Another way", [codex.write("c", "c")]);
  assertResumed(request, historyThrough(model.requests("Two")[0], "Wrote a."), "Another way");
  assert.deepEqual(Object.keys(project.picture()), ["a", "c"]);
  assert.deepEqual(
    (await timeline(sandbox)).runs.map(({ row }) => row.dimmed),
    [false, true, false],
  );

  const empty = await sandbox.turnback("rollback", "run:1", "--before", "--yes");
  assert.deepEqual(project.picture(), {});
  const afresh = await codex.resume(empty.launch, "Afresh", ["Began again."]);
  const spoken = ({ input }) => input.filter(({ role }) => role !== "developer").map(textOf);
  const [environment] = spoken(model.requests("One")[0]);
  assert.deepEqual(spoken(afresh), [environment, "Afresh"]);
  const { session: latest, message } = await timeline(sandbox);
  assert.equal(latest.id, session);

  const again = await sandbox.turnback("continue", message("Began again.").id);
  const items = historyThrough(await codex.resume(again.launch, "Go on"), "Began again.");
  assert.deepEqual(items.slice(0, -1), afresh.input);
});

test("Codex's own revert is a branch, and its own fork a continuation", async (t) => {
  const { sandbox, model, codex } = await recordedCodex(t);
  const { server, turn } = await codex.begin("One", ["First."]);
  await server.ended(turn);
  const second = await codex.say(server, "Two", ["Second."]);
  await server.ended(second);
  await server.ask("thread/revert", { threadId: codex.session, beforeTurnId: second });
  await server.ended(await codex.say(server, "Instead", ["Third."]));
  const outline = ({ runs }) => runs.map(({ title, row }) => (row.dimmed ? `(${title})` : title));
  assert.deepEqual(outline(await timeline(sandbox)), ["One", "(Two)", "Instead"]);

  codex.session = (await server.ask("thread/fork", { threadId: codex.session })).thread.id;
  await server.ended(await codex.say(server, "Forked", ["Fourth."]));
  const read = await timeline(sandbox, (it) =>
    it.checkpoints.some((one) => one.summary === "Fourth."),
  );
  assert.deepEqual(outline(read), ["One", "Instead", "Forked"]);
  await server.finish();

  const { launch } = await sandbox.turnback("continue", read.message("Fourth.").id);
  const items = historyThrough(await codex.resume(launch, "Go on"), "Fourth.");
  assert.deepEqual(items.slice(0, -1), model.requests("Forked")[0].input);
  const ids = async () => (await sandbox.turnback("sessions")).sessions.map(({ id }) => id).sort();
  const before = await ids();
  await sandbox.turnback("import");
  assert.deepEqual(await ids(), before);
  assert.equal((await sandbox.turnback("import")).records, 0);
});
