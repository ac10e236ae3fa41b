import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedPi } from "../../support/agents/pi.mjs";
import { history, OUTPUT_PRICE, USAGE } from "../../support/models/openai-chat.mjs";
import { Gate } from "../../support/gate.mjs";
import { labels } from "../../support/history.mjs";
import { startMcpServer } from "../../support/mcp.mjs";
import { changes, endings, reimported, timeline } from "../../support/timeline.mjs";
import { until } from "../../support/until.mjs";

const GUARD = `export default (pi) =>
  pi.on("tool_call", ({ input }) => (input.command === "touch no" ? { block: true } : undefined));`;

test("every kind of call is recorded with its own changes, and undone", async (t) => {
  const files = { "a.txt": "a\r\n", "kept.txt": "old\n", "old.bin": Buffer.from([0, 255]) };
  const { sandbox, project, model, pi } = await recordedPi(t, files);
  sandbox.home.write({ ".pi/agent/extensions/z-guard.js": GUARD });
  const { host, url } = await startMcpServer(sandbox);
  const mcpServers = { docs: { url, exposure: "direct" } };
  sandbox.home.write({ ".pi/agent/mcp.json": JSON.stringify({ mcpServers }) });
  pi.configure({ defaultTools: ["+codemode"] });
  const before = project.picture();
  model.script("Help out", [pi.write("helper.txt", "h\n")]);
  await pi.prompt("Do it all", [
    [
      { thinking: "Both at once." },
      "Writing.",
      pi.write("kept.txt", "new\n", "write"),
      pi.edit("a.txt", "a", "A", "edit"),
      pi.shell("rm old.bin", "shell"),
    ],
    pi.edit("a.txt", "not there", "x", "failed-edit"),
    pi.shell("touch half; exit 3", "failed-shell"),
    [pi.shell("touch no", "denied"), { tool: "mcp__docs__lookup", id: "mcp", input: {} }],
    pi.script('await tools.write({ path: "inner.txt", content: "i" });', "script"),
    pi.shell("pi --no-session -p 'Help out' </dev/null", "helper"),
    "All done.",
  ]);

  const { runs, call, checkpoints } = await timeline(sandbox);
  const calls = checkpoints.filter(({ kind }) => kind === "tool");
  assert.deepEqual(
    Object.fromEntries(calls.map((it) => [it.nativeId, [it.status, ...changes(it)]])),
    {
      write: ["done", "modified kept.txt"],
      edit: ["done", "modified a.txt"],
      shell: ["done", "deleted old.bin"],
      "failed-edit": ["failed"],
      "failed-shell": ["failed", "created half"],
      denied: ["denied"],
      mcp: ["done"],
      script: ["done", "created inner.txt"],
      "script/1": ["done", "created inner.txt"],
      helper: ["done", "created helper.txt"],
    },
  );
  assert.equal(call("script/1").container, call("script").id);
  assert.deepEqual(
    checkpoints.filter(({ kind }) => kind !== "tool").map(({ kind }) => kind),
    ["prompt", "reasoning", "reply", "reply", "sessionEnd"],
  );
  assert.equal(runs[0].tokens.cached, 7 * USAGE.cached);
  assert.deepEqual((await sandbox.turnback("status")).problems, []);
  assert.deepEqual(await labels(sandbox, "refusal"), ["Refused: bash touch no"]);
  assert.deepEqual(await labels(sandbox, "connection"), [`Called MCP server docs at ${host}`]);

  await sandbox.turnback("rollback", "run:1", "--before", "--yes");
  assert.deepEqual(project.picture(), before);
});

test("calls stay apart when a model server repeats their id", async (t) => {
  const { sandbox, project, model, pi } = await recordedPi(t);
  await pi.prompt("One", [pi.shell("touch a", "call_0"), pi.shell("touch b", "call_0")]);
  await pi.prompt("Two", [pi.shell("touch c", "call_0")]);
  const calls = (await timeline(sandbox)).checkpoints.filter(({ kind }) => kind === "tool");
  assert.deepEqual(calls.map(changes), [["created a"], ["created b"], ["created c"]]);

  const { launch } = await sandbox.turnback("rollback", calls[1].id, "--yes");
  assert.deepEqual(Object.keys(project.picture()), ["a", "b"]);
  const resumed = history(await pi.resume(launch, "Three"));
  assert.deepEqual(resumed.slice(0, -1), history(model.requests("One").at(-1)));
});

test("a prompt during a run starts the next, and an interrupted command is undone", async (t) => {
  const { sandbox, project, model, pi } = await recordedPi(t);
  model.script("Then this", [pi.shell("touch begun; tail -f /dev/null", "long")]);
  const running = pi.begin("Start it", [
    pi.shell("touch a; until [ -e ~/go ]; do sleep 0.05; done"),
  ]);
  await until("the first command to begin", () => project.has("a"));
  const afterFirst = project.picture();
  running.send({ type: "follow_up", message: "Then this" });
  sandbox.home.write({ go: "" });
  await until("the second command to begin", () => project.has("begun"));
  running.send({ type: "abort" });

  const { runs, call } = await timeline(sandbox);
  assert.deepEqual(endings({ runs }), ["completed", "cancelled"]);
  assert.deepEqual(
    runs.map(({ title }) => title),
    ["Start it", "Then this"],
  );
  assert.equal(call("long").status, "interrupted");
  await sandbox.turnback("rollback", "run:2", "--before", "--yes");
  assert.deepEqual(project.picture(), afterFirst);
  await running.finish();
});

test("runs say how they ended, after any retry, and what they cost", async (t) => {
  const { sandbox, model, pi } = await recordedPi(t);
  pi.configure({ retry: { maxRetries: 1, baseDelayMs: 1, provider: { maxRetries: 0 } } });
  const late = { error: "Request timed out" };
  const running = pi.begin("Recover", [late, [{ thinking: "Again." }, "Recovered."]]);
  const ended = (count) =>
    timeline(sandbox, ({ session, runs }) => runs.length === count && !session.active);
  const failures = { Fail: [{ error: "Refused" }], Hang: [late, late] };
  for (const [index, [message, steps]] of Object.entries(failures).entries()) {
    await ended(index + 1);
    model.script(message, steps);
    running.send({ type: "prompt", message, streamingBehavior: "followUp" });
  }
  await ended(3);
  await running.finish();

  for (const read of [await timeline(sandbox), await reimported(sandbox)]) {
    assert.match(endings(read).join("|"), /^completed\|error: 400: Refused\|/);
    assert.equal(read.runs[2].failure, "400: Request timed out");
    assert.deepEqual(
      read.runs.map(({ cost }) => cost),
      [(USAGE.completion * OUTPUT_PRICE) / 1e6, null, null],
    );
  }
});

test("a missing hook program is not in the way, and the extension can be removed", async (t) => {
  const { sandbox, project, pi } = await recordedPi(t);
  await sandbox.turnback("daemon", "stop");
  fs.rmSync(`${sandbox.turnbackHome}/bin/turnback`);

  await pi.prompt("Write", [pi.write("a.txt", "a\n"), pi.shell("echo b > b.txt")]);
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["a\n", "b\n"]);
  await sandbox.turnback("setup", "--remove");
  assert.equal(fs.existsSync(sandbox.home.path(".pi/agent/extensions")), false);
});

test("what a script has left running writes later is not the person's", async (t) => {
  const { sandbox, project, pi } = await recordedPi(t);
  const gate = new Gate(sandbox);
  project.write({ "start.sh": `(${gate.command}; echo late > late.txt) >/dev/null 2>&1 &\n` });
  await pi.prompt("Start it", [pi.shell("sh start.sh; touch early.txt")]);
  await timeline(sandbox);
  gate.open();
  await until("the late write", () => project.has("late.txt"));

  const rollback = ["--json", "rollback", "run:1", "--before", "--yes"];
  const { stdout } = await sandbox.run("turnback", rollback, { code: 3 });
  assert.match(JSON.parse(stdout).notice, /Not restored: late.txt$/);
});
