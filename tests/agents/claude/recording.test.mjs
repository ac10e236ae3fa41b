import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedClaude } from "../../support/agents/claude.mjs";
import { PROMPTS, REPLIES, threeRuns } from "../../support/shop.mjs";
import { changes, endings, reimported, timeline } from "../../support/timeline.mjs";
import { until } from "../../support/until.mjs";

const rollBackRun = (sandbox, number) =>
  sandbox.turnback("rollback", `run:${number}`, "--before", "--yes");

test("three runs are recorded call by call, and are there after a restart", async (t) => {
  const { sandbox } = await threeRuns(t);
  const { runs, call, message } = await timeline(sandbox);
  assert.deepEqual(
    runs.map(({ title }) => title),
    PROMPTS,
  );
  assert.deepEqual(
    runs[0].checkpoints.map(({ kind }) => kind).filter((kind) => kind !== "sessionEnd"),
    ["prompt", "reasoning", "tool", "tool", "tool", "reply"],
  );
  assert.deepEqual(runs[0].diff, { files: 2, added: 2, removed: 1 });
  assert.deepEqual(runs[0].tokens, { input: 4 * 1200, cached: 4 * 9000, output: 4 * 150 });
  assert.equal(message(REPLIES[2]).kind, "reply");
  assert.deepEqual(
    changes(call("toolu_tidy")).filter((change) => /\.\w+$/.test(change)),
    [
      "created assets/logo.png",
      "created icon.png",
      "deleted logo.png",
      "deleted src/legacy.js",
      "modified scripts/build.sh",
    ],
  );
  assert.equal(call("toolu_rate").container, call("toolu_subagent").id);
  assert.deepEqual(changes(call("toolu_rate")), ["modified src/rates.js"]);

  await sandbox.turnback("daemon", "stop");
  const again = await timeline(sandbox);
  const ids = (all) => all.map((run) => run.checkpoints.map(({ id }) => id));
  assert.deepEqual(ids(again.runs), ids(runs));
  assert.deepEqual((await sandbox.turnback("status")).problems, []);
});

test("parallel calls each own their change", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t, { "a.txt": "a\n", "b.txt": "b\n" });
  const before = project.picture();
  await claude.prompt("Change both", [
    [claude.read("a.txt"), claude.read("b.txt")],
    [
      claude.edit("a.txt", "a", "A", "toolu_a"),
      claude.edit("b.txt", "b", "B", "toolu_b"),
      claude.shell("echo c > c.txt", "toolu_c"),
    ],
  ]);
  const { call } = await timeline(sandbox);
  assert.deepEqual(["toolu_a", "toolu_b", "toolu_c"].map(call).map(changes), [
    ["modified a.txt"],
    ["modified b.txt"],
    ["created c.txt"],
  ]);

  await sandbox.turnback("rollback", "toolu_a", "--yes");
  assert.deepEqual(project.picture(), { ...before, "a.txt": { ...before["a.txt"], bytes: "A\n" } });
});

test("a failed edit changes nothing, and a failed command owns what it wrote", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t, { "a.txt": "a\n" });
  const before = project.picture();
  await claude.prompt("Try", [
    claude.read("a.txt"),
    claude.edit("a.txt", "not there", "x", "toolu_edit"),
    claude.shell("echo half > half.txt; exit 3", "toolu_shell"),
  ]);
  const { call } = await timeline(sandbox);
  assert.deepEqual([call("toolu_edit").status, changes(call("toolu_edit"))], ["failed", []]);
  assert.equal(call("toolu_shell").status, "failed");
  assert.deepEqual(changes(call("toolu_shell")), ["created half.txt"]);

  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), before);
});

test("a denied call owns nothing", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t);
  const settings = JSON.parse(fs.readFileSync(claude.settings, "utf8"));
  fs.writeFileSync(
    claude.settings,
    JSON.stringify({ ...settings, permissions: { ask: ["Write"] } }),
  );
  await claude.prompt("Write it", [claude.write("a.txt", "a\n", "toolu_write")]);

  const { call } = await timeline(sandbox);
  assert.deepEqual([call("toolu_write").status, changes(call("toolu_write"))], ["denied", []]);
  assert.equal(project.has("a.txt"), false);
});

test("a rollback waits for the run, and an interrupted command is undone", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t, { "a.txt": "a\n" });
  const before = project.picture();
  const command = "echo b > a.txt; touch begun; tail -f /dev/null";
  const running = claude.begin("Start it", [claude.shell(command, "toolu_long")]);
  await until("the command to begin", () => project.has("begun"));

  const args = ["--json", "rollback", "run:1", "--before", "--yes"];
  const { stdout, stderr } = await sandbox.run("turnback", args, { code: 1 });
  assert.match(stdout + stderr, /runActive/);
  assert.equal(project.read("a.txt"), "b\n");

  running.interrupt();
  const { call, runs } = await timeline(sandbox);
  assert.equal(call("toolu_long").status, "interrupted");
  assert.deepEqual(endings({ runs }), ["cancelled"]);
  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), before);
  await running.finish();
  assert.deepEqual(endings(await reimported(sandbox)), ["cancelled"]);
});

test("a killed agent's run ends, and what it may have written is undone on request", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t, { "a.txt": "a\n" });
  const before = project.picture();
  const running = claude.begin("Start it", [claude.shell("touch begun; tail -f /dev/null")]);
  await until("the command to begin", () => project.has("begun"));
  await sandbox.kill([running.pid]);

  assert.match(endings(await timeline(sandbox))[0], /^error: The agent's process ended/);
  await sandbox.turnback("rollback", "run:1", "--before", "--include", "begun", "--yes");
  assert.deepEqual(project.picture(), before);
});

test("runs say how they ended, and each dollar is counted once", async (t) => {
  const { sandbox, model, claude } = await recordedClaude(t);
  await claude.prompt("Work", [claude.shell("true")]);
  const always = (step) => Array(9).fill(step);
  await claude.prompt("Fail", [claude.shell("true"), ...always({ error: "Refused" })], { code: 1 });
  const silence = () => new Promise(() => {});
  const impatient = { API_TIMEOUT_MS: "200", CLAUDE_CODE_MAX_RETRIES: "0" };
  await claude.prompt("Hang", always(silence), { code: 1, env: impatient });
  model.script("Fork", []);
  const fork = ["-p", "Fork", "--resume", claude.session, "--fork-session", "--output-format=json"];
  const total = JSON.parse((await sandbox.run("claude", fork)).stdout).total_cost_usd;

  for (const read of [await timeline(sandbox), await reimported(sandbox)]) {
    assert.match(
      endings(read).join("|"),
      /^completed\|error: API Error: 400 Refused\|timedOut: Request timed out[^|]*\|completed$/,
    );
    const quarters = read.runs.map(({ cost }) => cost && Number(((4 * cost) / total).toFixed(6)));
    assert.deepEqual(quarters, [2, 1, null, 1]);
  }
});

test("a background subagent's later edits belong to the run that started it", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t);
  const before = project.picture();
  const afterTheReply = async () => {
    const replied = ({ checkpoints }) => checkpoints.some(({ summary }) => summary === "Started.");
    await timeline(sandbox, replied);
    return claude.write("late.txt", "late\n", "toolu_late");
  };
  await claude.prompt("Delegate", [
    claude.subagent("Write it later", [afterTheReply], { id: "toolu_agent", background: true }),
    "Started.",
  ]);

  const { runs, call } = await timeline(sandbox);
  assert.deepEqual(
    runs.map(({ title }) => title),
    ["Delegate"],
  );
  assert.equal(call("toolu_late").container, call("toolu_agent").id);
  assert.deepEqual(changes(call("toolu_late")), ["created late.txt"]);
  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), before);
});

test("every run can be gone back to, in either direction", async (t) => {
  const { sandbox, project, pictures } = await threeRuns(t);
  for (const number of [2, 1, 3]) {
    await sandbox.turnback("rollback", `run:${number}`, "--yes");
    assert.deepEqual(project.picture(), pictures[number], `after run ${number}`);
  }
  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), pictures[0]);
  await sandbox.turnback("redo", "--yes");
  assert.deepEqual(project.picture(), pictures[3]);
});
