import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedOpenCode } from "../../support/agents/opencode.mjs";
import { OUTPUT_PRICE, USAGE } from "../../support/models/openai-chat.mjs";
import { labels } from "../../support/history.mjs";
import { startMcpServer } from "../../support/mcp.mjs";
import { changes, endings, reimported, timeline } from "../../support/timeline.mjs";
import { until } from "../../support/until.mjs";

const rollBackRun = (sandbox, number) =>
  sandbox.turnback("rollback", `run:${number}`, "--before", "--yes");

test("runs are recorded call by call, and rolled back byte for byte", async (t) => {
  const files = { "a.txt": "a\r\nb\r\n", "b.txt": "b\n", "old.bin": Buffer.from([0, 255, 10]) };
  const { sandbox, project, opencode } = await recordedOpenCode(t, files);
  fs.chmodSync(project.path("old.bin"), 0o640);
  const pictures = [project.picture()];
  await opencode.prompt("Change it all", [
    [{ thinking: "First the new file." }, "Writing.", opencode.write("src/new.txt", "n\n", "new")],
    [opencode.edit("a.txt", "a", "A", "edit_a"), opencode.edit("b.txt", "b", "B", "edit_b")],
    opencode.edit("a.txt", "not there", "x", "failed_edit"),
    opencode.shell("mv old.bin moved.bin; chmod +x b.txt; exit 3", "failed_shell"),
    opencode.subagent("Write the rest", [opencode.shell("ln -s a.txt link", "inner"), "Linked."], {
      id: "task",
    }),
    "All changed.",
  ]);
  pictures.push(project.picture());
  opencode.configure({ model: "scripted/gpt-5", agent: { build: { model: "scripted/gpt-5" } } });
  const patch = ["*** Delete File: b.txt", "*** Update File: src/new.txt", "*** Move to: c.txt"];
  await opencode.prompt("Patch it", [opencode.patch([...patch, "@@", "-n", "+c"], "patch")]);

  const { session, runs, call } = await timeline(sandbox);
  assert.equal(session.agent, "opencode");
  assert.deepEqual(
    runs.map(({ title }) => title),
    ["Change it all", "Patch it"],
  );
  assert.deepEqual(
    runs[0].checkpoints.filter(({ container }) => !container).map(({ kind }) => kind),
    ["prompt", "reasoning", "reply", ...Array(6).fill("tool"), "reply", "sessionEnd"],
  );
  assert.deepEqual(runs[1].tokens, { input: 2 * 1200, cached: 2 * 9000, output: 2 * 150 });
  const outcome = (id) => [call(id).status, ...changes(call(id))];
  assert.deepEqual(["edit_a", "edit_b", "failed_edit", "failed_shell", "patch"].map(outcome), [
    ["done", "modified a.txt"],
    ["done", "modified b.txt"],
    ["failed"],
    ["failed", "created moved.bin", "deleted old.bin", "modified b.txt"],
    ["done", "created c.txt", "deleted b.txt", "deleted src/new.txt"],
  ]);
  assert.equal(call("inner").container, call("task").id);
  assert.deepEqual(changes(call("inner")), ["created link"]);
  assert.equal((await sandbox.turnback("import")).records, 0);

  await rollBackRun(sandbox, 2);
  assert.deepEqual(project.picture(), pictures[1]);
  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), pictures[0]);
  assert.deepEqual((await sandbox.turnback("status")).problems, []);

  const requests = ({ cost }) => (cost * 1e6) / OUTPUT_PRICE / USAGE.completion;
  for (const read of [{ runs }, await reimported(sandbox)]) {
    assert.deepEqual(endings(read), ["completed", "completed"]);
    assert.deepEqual(read.runs.map(requests), [8, 2]);
  }
});

test("in a process that stays open", async (t) => {
  const { sandbox, project, opencode } = await recordedOpenCode(t, { "a.txt": "a\n" });
  const { host, url } = await startMcpServer(sandbox);
  opencode.configure({
    permission: { bash: { "*": "allow", "touch asked*": "ask" } },
    mcp: { docs: { type: "remote", url, oauth: false } },
  });
  const server = await opencode.serve();
  const lastRun = async () => (await timeline(sandbox)).runs.at(-1).number;
  const answer = async (id, reply) => {
    const waits = ({ nativeId, status }) => nativeId === id && status === "waiting";
    await timeline(sandbox, ({ checkpoints }) => checkpoints.some(waits));
    const [question] = await server.ask("/permission");
    await server.ask(`/permission/${question.id}/reply`, { reply });
  };

  await t.test("an allowed call owns its change, and a denied one owns nothing", async () => {
    const steps = [opencode.shell("touch asked1", "yes"), opencode.shell("touch asked2", "no")];
    const running = server.prompt("Ask first", steps);
    await answer("yes", "once");
    await answer("no", "reject");
    await running;
    const { call } = await timeline(sandbox);
    assert.deepEqual(changes(call("yes")), ["created asked1"]);
    assert.deepEqual([call("no").status, changes(call("no"))], ["denied", []]);
    assert.deepEqual(await labels(sandbox, "refusal"), [
      "Asked about: bash touch asked1",
      "Approved: bash touch asked1",
      "Asked about: bash touch asked2",
      "Refused: bash touch asked2",
    ]);
  });

  await t.test("an interrupted command is undone", async () => {
    const before = project.picture();
    const command = "echo b > a.txt; touch begun; tail -f /dev/null";
    const running = server.prompt("Start it", [opencode.shell(command, "long")]);
    await until("the command to begin", () => project.has("begun"));
    await server.act("abort");
    await running;
    const read = await timeline(sandbox);
    assert.deepEqual(
      [read.call("long").status, endings(read).at(-1)],
      ["interrupted", "cancelled"],
    );
    await rollBackRun(sandbox, await lastRun());
    assert.deepEqual(project.picture(), before);
  });

  await t.test("a queued prompt leaves the running call to the run before", async () => {
    const gate = sandbox.home.path("gate");
    const command = `touch waits; until [ -e ${gate} ]; do sleep 0.05; done; touch late`;
    const first = server.prompt("Take your time", [opencode.shell(command, "slow")]);
    await until("the command to begin", () => project.has("waits"));
    const second = server.prompt("And then this", [opencode.write("then.txt", "t\n", "then")]);
    await until("the prompt to be queued", async () => {
      const messages = await server.ask(`/session/${opencode.session}/message`);
      return messages.at(-1).parts[0]?.text === "And then this";
    });
    fs.writeFileSync(gate, "");
    await Promise.all([first, second]);
    const replied = ({ session, checkpoints }) =>
      !session.active && checkpoints.at(-1).kind === "reply";
    const { runs, call } = await timeline(sandbox, replied);
    assert.deepEqual(changes(call("slow")), ["created late", "created waits"]);
    const calls = (run) => run.checkpoints.filter(({ kind }) => kind === "tool");
    assert.deepEqual(
      runs.slice(-2).map((run) => [run.title, ...calls(run).map(({ nativeId }) => nativeId)]),
      [
        ["Take your time", "slow"],
        ["And then this", "then"],
      ],
    );
  });

  await t.test("calls that all have one id are told apart", async () => {
    const touch = (name) => opencode.shell(`touch ${name}`, "call_0");
    const task = opencode.subagent("Touch the third", [touch("third")], { id: "call_0" });
    await server.prompt("Count from zero", [touch("first"), touch("second"), task, "Counted."]);
    const replied = ({ session, checkpoints }) =>
      !session.active && checkpoints.some(({ summary }) => summary === "Counted.");
    const { runs } = await timeline(sandbox, replied);
    const calls = runs.at(-1).checkpoints.filter(({ kind }) => kind === "tool");
    assert.equal(calls.length, 4);
    assert.deepEqual(
      [0, 1, 3].map((index) => changes(calls[index])),
      [["created first"], ["created second"], ["created third"]],
    );
    assert.deepEqual([calls[0].nativeId, calls[3].container], ["call_0", calls[2].id]);
  });

  await t.test("a command of the person's own is not the agent's", async () => {
    const run = await lastRun();
    await server.act("shell", { agent: "build", command: "touch mine" });
    await server.prompt("Anything else?", ["No."]);
    await timeline(sandbox, ({ checkpoints }) => checkpoints.at(-1).summary === "No.");
    await rollBackRun(sandbox, run);
    assert.deepEqual([project.has("mine"), project.has("first")], [true, false]);
  });

  await t.test("the plan agent's reply is a plan, and hosts are named", async () => {
    await server.prompt("Plan codes", ["# Codes"], "plan");
    await server.prompt("Go ahead", [
      { tool: "docs_lookup", input: {} },
      { tool: "webfetch", input: { url: `http://${host}/page`, format: "text" } },
      "Gone ahead.",
    ]);
    const replied = (read) => read.checkpoints.at(-1).summary === "Gone ahead.";
    await timeline(sandbox, (read) => replied(read) && !read.session.active);
    assert.deepEqual((await labels(sandbox, "worker")).slice(-6), [
      "Planned work: Plan codes",
      "Planning",
      "Approval requested: Codes",
      "Plan approved",
      "Making changes",
      "Planned work completed",
    ]);
    assert.deepEqual(await labels(sandbox, "connection"), [
      `Called MCP server docs at ${host}`,
      `Fetched from ${host}`,
    ]);
  });

  await t.test("a refused request fails its run", async () => {
    await server.prompt("Fail", [{ error: "Refused" }]);
    const failed = (read) => read.runs.at(-1).title === "Fail" && !read.session.active;
    assert.equal(endings(await timeline(sandbox, failed)).at(-1), "error: Refused");
  });

  await t.test("a killed agent's run ends", async () => {
    const command = "touch doomed; tail -f /dev/null";
    const running = server.prompt("Hang on", [opencode.shell(command, "doomed")]);
    await until("the command to begin", () => project.has("doomed"));
    await Promise.all([assert.rejects(running), sandbox.kill([server.pid])]);
    assert.equal((await timeline(sandbox)).call("doomed").status, "interrupted");
    const imported = endings(await reimported(sandbox));
    assert.deepEqual([imported[1], ...imported.slice(-2)], ["cancelled", "error: Refused", null]);
  });
});
