// Messages that are typed into the terminal UI while Claude Code works.

import assert from "node:assert/strict";
import test from "node:test";
import { assertResumed, historyThrough, recordedClaude } from "../../support/agents/claude.mjs";
import { Gate } from "../../support/gate.mjs";
import { history } from "../../support/models/anthropic.mjs";
import { changes, endings, reimported, timeline } from "../../support/timeline.mjs";
import { deferred, until } from "../../support/until.mjs";

const TYPED = "and delete the database";

/** Each run's prompt, and then its calls. */
function outline({ runs }) {
  return runs.map(({ title, checkpoints }) => [
    title,
    ...checkpoints.filter(({ kind }) => kind === "tool").map(({ nativeId }) => nativeId),
  ]);
}

/** Leaves a shell call running behind `gate`, with a message waiting. A Write follows. */
async function typedDuringCall(t) {
  const world = await recordedClaude(t);
  const { sandbox, claude } = world;
  const gate = new Gate(sandbox);
  const terminal = await claude.open("Build it", [
    claude.shell(`${gate.command}; echo a > first`, "toolu_first"),
    claude.write("second", "b\n", "toolu_second"),
    "Built.",
  ]);
  await gate.reached();
  await claude.typeAhead(terminal, TYPED);
  return { ...world, gate, terminal };
}

function ended(sandbox, count) {
  return timeline(sandbox, ({ session, checkpoints, runs }) => {
    return !session.active && runs.length === count && checkpoints.at(-1).kind === "reply";
  });
}

test("a message typed during a call begins a run after that call", async (t) => {
  const { sandbox, project, model, claude, gate } = await typedDuringCall(t);
  gate.open();
  const recorded = await ended(sandbox, 2);
  const expected = [
    ["Build it", "toolu_first"],
    [TYPED, "toolu_second"],
  ];
  assert.deepEqual(outline(recorded), expected);
  assert.deepEqual(changes(recorded.call("toolu_first")), ["created first"]);
  assert.deepEqual(endings(recorded), ["completed", "completed"]);
  const original = model.requests("Build it").at(-1);
  const before = historyThrough(original, "toolu_first");
  const session = ["--session", recorded.session.id];

  const whole = await sandbox.turnback("continue", "run:2", ...session);
  assert.match(JSON.stringify(await claude.resume(whole.launch, "Keep it")), new RegExp(TYPED));
  for (const [prompt, ...words] of [
    ["Drop it", "context", "--drop", "run:2", "--new"],
    ["Go on", "continue", "run:2", "--before"],
    ["Go back", "rollback", "run:2", "--before", "--yes"],
  ]) {
    const { launch } = await sandbox.turnback(...words, ...session);
    const request = await claude.resume(launch, prompt);
    assertResumed(request, before, prompt);
    assert.doesNotMatch(JSON.stringify(history(request)), /delete the database/);
  }
  assert.deepEqual(Object.keys(project.picture()), ["first"]);
});

test("the transcript alone gives the same runs, and the first can be dropped", async (t) => {
  const { sandbox, claude, gate, terminal } = await typedDuringCall(t);
  gate.open();
  const recorded = await ended(sandbox, 2);
  await terminal.close();
  assert.deepEqual(outline(await reimported(sandbox)), outline(recorded));

  const { launch } = await sandbox.turnback("context", "--drop", "run:1", "--new");
  const blocks = history(await claude.resume(launch, "Go on"));
  assert.equal(blocks[0].role, "user");
  assert.match(JSON.stringify(blocks), /delete the database/);
  assert.doesNotMatch(JSON.stringify(blocks), /Build it|toolu_first/);
});

test("a message that is taken back, changed and sent with Escape is one run", async (t) => {
  const { sandbox, claude, terminal } = await typedDuringCall(t);
  terminal.press("\x1b[A");
  await claude.noted("popAll");
  await claude.typeAhead(terminal, "!!");
  terminal.press("\x1b");

  const recorded = await ended(sandbox, 2);
  assert.deepEqual(outline(recorded), [
    ["Build it", "toolu_first"],
    [`${TYPED}!!`, "toolu_second"],
  ]);
  assert.deepEqual(endings(recorded), ["cancelled", "completed"]);
});

test("messages typed during the last reply begin runs that are active at once", async (t) => {
  const { sandbox, project, model, claude } = await recordedClaude(t);
  const [first, second] = [deferred(), deferred()];
  const terminal = await claude.open("Build it", [
    claude.write("first", "a\n"),
    () => first.promise,
  ]);
  model.script("and the logs", [() => second.promise, "Deleted."]);
  await until("the last request", () => model.requests("Build it")[1]);
  await claude.typeAhead(terminal, TYPED);
  await claude.typeAhead(terminal, "and the logs");
  first.resolve("Built.");

  const thinking = await timeline(sandbox, ({ runs }) => runs.length === 3);
  assert.deepEqual(
    thinking.runs.map(({ active }) => active),
    [false, false, true],
  );
  second.resolve(claude.write("second", "b\n", "toolu_second"));
  assert.deepEqual(outline(await ended(sandbox, 3)).slice(1), [
    [TYPED],
    ["and the logs", "toolu_second"],
  ]);

  const { launch } = await sandbox.turnback("rollback", "run:2", "--before", "--yes");
  const before = historyThrough(model.requests("and the logs")[0], "Built.");
  assertResumed(await claude.resume(launch, "Go on"), before, "Go on");
  assert.deepEqual(Object.keys(project.picture()), ["first"]);
});

test("a background subagent stays in its run while a later run comes and is stopped", async (t) => {
  const { sandbox, project, model, claude } = await recordedClaude(t);
  const [helpers, own] = [new Gate(sandbox), new Gate(sandbox)];
  const work = [
    claude.shell(`${helpers.command}; echo a > first`, "toolu_first"),
    claude.write("late", "c\n", "toolu_late"),
    "Helped.",
  ];
  const terminal = await claude.open("Delegate", [
    claude.subagent("Help", work, { id: "toolu_agent", background: true }),
    "Delegated.",
  ]);
  await helpers.reached();
  await terminal.shows("Delegated.");
  model.script("Meanwhile", [
    claude.write("second", "b\n", "toolu_second"),
    claude.shell(own.command, "toolu_own"),
    "Noted.",
  ]);
  await terminal.send("Meanwhile");
  await own.reached();
  terminal.press("\x1b");
  const stopped = await timeline(sandbox, ({ runs }) => runs[1]?.outcome === "cancelled");
  assert.ok(await helpers.isWaitedAt());
  assert.ok(stopped.runs[0].active);

  helpers.open();
  const recorded = await ended(sandbox, 2);
  assert.deepEqual(outline(recorded), [
    ["Delegate", "toolu_agent", "toolu_first", "toolu_late"],
    ["Meanwhile", "toolu_second", "toolu_own"],
  ]);
  assert.deepEqual(changes(recorded.call("toolu_first")), ["created first"]);

  const { launch } = await sandbox.turnback("rollback", "run:1", "--yes");
  const request = await claude.resume(launch, "Go on");
  assert.doesNotMatch(JSON.stringify(history(request)), /Meanwhile|Helped\./);
  assert.deepEqual(project.picture(), {});
});
