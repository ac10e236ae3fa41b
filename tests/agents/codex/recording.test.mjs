import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { MODES, recordedCodex, withoutPlaceholders } from "../../support/agents/codex.mjs";
import { USAGE } from "../../support/models/openai-responses.mjs";
import { labels, newestDetail } from "../../support/history.mjs";
import { startMcpServer } from "../../support/mcp.mjs";
import { changes, endings, reimported, timeline } from "../../support/timeline.mjs";
import { until } from "../../support/until.mjs";

const rollBackRun = (sandbox, number) =>
  sandbox.turnback("rollback", `run:${number}`, "--before", "--yes");

/** A file that was written during the run, and by no call, stays and is named. */
async function rollBackAllBut(sandbox, path) {
  const words = ["--json", "rollback", "run:1", "--before", "--yes"];
  const { files } = JSON.parse((await sandbox.run("turnback", words, { code: 3 })).stdout);
  assert.deepEqual(
    files.filter(({ verdict }) => verdict !== "restore").map((file) => file.path),
    [path],
  );
  assert.deepEqual(Object.keys(withoutPlaceholders(sandbox.project)), [path]);
}

/** The call that acted: in code mode, the only one inside the script with that id. */
function acting({ call, checkpoints }, id) {
  const inside = checkpoints.filter(({ container }) => container === call(id).id);
  assert.ok(inside.length <= 1, `${id} holds ${inside.length} calls`);
  return inside[0] ?? call(id);
}

const outcome = (checkpoint) => [checkpoint.status, ...changes(checkpoint)];

for (const mode of MODES) {
  test(`${mode} mode: every kind of call is recorded, and rolled back byte for byte`, async (t) => {
    const files = {
      ".gitignore": "build/\n",
      "a.txt": "one\ntwo\n",
      "dos.txt": "x\r\ny",
      "gone.txt": "gone\n",
      "old.txt": "old\n",
      "build/mine.txt": "the only copy\n",
    };
    const { sandbox, project, codex } = await recordedCodex(t, files, mode);
    fs.chmodSync(project.path("gone.txt"), 0o751);
    const pictures = [project.picture()];
    await codex.prompt("Patch", [
      [{ thinking: "A file first." }, codex.write("new.txt", "new\n", "call_write")],
      codex.edit("a.txt", "not there", "x", "call_miss"),
      codex.write("build/mine.txt", "the agent's\n", "call_over"),
      codex.patch(
        "*** Delete File: gone.txt\n*** Update File: old.txt\n*** Move to: moved.txt\n@@\n-old\n+OLD\n",
        "call_move",
      ),
      "Patched.",
    ]);
    pictures.push(project.picture());
    const heredoc =
      "apply_patch <<'E'\n*** Begin Patch\n*** Add File: here.txt\n+h\n*** End Patch\nE";
    await codex.prompt("Run", [
      codex.shell(heredoc, "call_here"),
      codex.shell("echo half > half.txt; exit 3", "call_fail"),
      [
        codex.edit("a.txt", "one", "ONE", "call_a"),
        codex.edit("dos.txt", "x", "X", "call_dos"),
        codex.shell("ln -s a.txt link", "call_link"),
      ],
    ]);
    pictures.push(project.picture());

    const read = await timeline(sandbox);
    const ids = ["write", "miss", "over", "move", "fail", "a", "dos", "link"];
    assert.deepEqual(
      ids.map((id) => outcome(acting(read, `call_${id}`))),
      [
        ["done", "created new.txt"],
        ["failed"],
        ["done", "modified build/mine.txt"],
        ["done", "created moved.txt", "deleted gone.txt", "deleted old.txt"],
        ["failed", "created half.txt"],
        ["done", "modified a.txt"],
        ["done", "modified dos.txt"],
        ["done", "created link"],
      ],
    );
    assert.deepEqual(outcome(read.call("call_here")), ["done", "created here.txt"]);
    assert.deepEqual(
      read.runs[0].checkpoints.filter(({ container }) => !container).map(({ kind }) => kind),
      ["prompt", "reasoning", "tool", "tool", "tool", "tool", "reply", "sessionEnd"],
    );
    const { input, cached, output } = USAGE;
    const tokens = { input: 5 * (input - cached), cached: 5 * cached, output: 5 * output };
    assert.deepEqual(read.runs[0].tokens, tokens);

    await sandbox.turnback("rollback", "call_dos", "--before", "--yes");
    assert.deepEqual([project.read("a.txt"), project.read("dos.txt")], ["ONE\ntwo\n", "x\r\ny"]);
    for (const number of [1, 2]) {
      await sandbox.turnback("rollback", `run:${number}`, "--yes");
      assert.deepEqual(project.picture(), pictures[number], `after run ${number}`);
    }
    await rollBackRun(sandbox, 1);
    assert.deepEqual(project.picture(), pictures[0]);
    assert.deepEqual((await sandbox.turnback("status")).problems, []);
  });

  test(`${mode} mode: a command that is left running does not own later work`, async (t) => {
    const { sandbox, project, codex } = await recordedCodex(t, {}, mode);
    const server = "touch begun; tail -f /dev/null";
    await codex.prompt("Serve", [
      codex.shell(server, "call_server", { yield_time_ms: 250 }),
      async () => {
        await until("the command to begin", () => project.has("begun"));
        return codex.shell("touch built", "call_build");
      },
      () => (project.write({ "mine.txt": "mine\n" }), "Serving."),
    ]);

    const read = await timeline(sandbox);
    assert.deepEqual(changes(acting(read, "call_server")), ["created begun"]);
    assert.deepEqual(outcome(acting(read, "call_build")), ["done", "created built"]);
    await rollBackAllBut(sandbox, "mine.txt");
  });
}

test("each call of a script, and of a subagent, can be gone back to", async (t) => {
  const { sandbox, project, codex } = await recordedCodex(t);
  await codex.prompt("Delegate", [
    codex.script([codex.write("a.txt", "a\n"), codex.shell("touch b.txt")], "call_both"),
    ...codex.subagent("Write c", [codex.write("c.txt", "c\n", "call_c")], "call_agent"),
  ]);

  const read = await timeline(sandbox);
  const { runs, call, checkpoints } = read;
  assert.equal(runs.length, 1);
  assert.equal(call("call_c").container, call("call_agent").id);
  assert.deepEqual(outcome(acting(read, "call_c")), ["done", "created c.txt"]);
  const inside = checkpoints.filter(({ container }) => container === call("call_both").id);
  assert.deepEqual(inside.map(changes), [["created a.txt"], ["created b.txt"]]);

  await sandbox.turnback("rollback", inside[0].id, "--yes");
  assert.deepEqual(Object.keys(project.picture()), ["a.txt"]);
});

test("a patch that is refused after it failed halfway in the sandbox is rolled back", async (t) => {
  const { sandbox, project, codex } = await recordedCodex(t, { "a.txt": "a\n" });
  const before = project.picture();
  const patch = codex.patch("*** Add File: half.txt\n+half\n*** Add File: a.txt/below\n+never\n");
  await codex.prompt("Make", [patch]);
  assert.ok(project.has("half.txt"));
  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), before);
});

test("an approved command owns what it wrote, and a refused one nothing", async (t) => {
  const { sandbox, project, codex } = await recordedCodex(t);
  const ask = { sandbox_permissions: "require_escalated", justification: "To write" };
  const { server, turn } = await codex.begin(
    "Ask",
    ["no", "yes"].map((name) => codex.shell(`touch ${name}`, `call_${name}`, ask)),
    { approvalPolicy: "on-request", sandbox: "read-only" },
  );
  for (const [name, decision] of Object.entries({ no: "decline", yes: "accept" })) {
    const { id } = await server.message(
      "the question",
      ({ method, params }) =>
        method?.endsWith("requestApproval") && params.command.includes(`touch ${name}`),
    );
    assert.equal(acting(await timeline(sandbox, () => true), `call_${name}`).status, "waiting");
    if (name === "no") project.write({ "mine.txt": "mine\n" });
    server.send({ id, result: { decision } });
  }
  await server.ended(turn);

  const read = await timeline(sandbox);
  assert.deepEqual(outcome(acting(read, "call_no")), ["denied"]);
  assert.deepEqual(outcome(acting(read, "call_yes")), ["done", "created yes"]);
  assert.deepEqual(await labels(sandbox, "refusal"), [
    "Asked about: shell touch no",
    "Refused: shell touch no",
    "Asked about: shell touch yes",
    "Approved: shell touch yes",
  ]);
  await rollBackAllBut(sandbox, "mine.txt");
});

test("a run that is interrupted or fails is over, though Codex stays open", async (t) => {
  const { sandbox, project, codex } = await recordedCodex(t, { "a.txt": "a\n" });
  const before = project.picture();
  const command = "echo b > a.txt; touch begun; tail -f /dev/null";
  const { server, turn } = await codex.begin("Start it", [codex.shell(command, "call_long")]);
  await until("the command to begin", () => project.has("begun"));
  await server.ask("turn/interrupt", { threadId: codex.session, turnId: turn });
  await server.ended(turn);
  assert.equal(acting(await timeline(sandbox), "call_long").status, "interrupted");

  const steps = [
    ...codex.subagent("Fail too", [codex.write("c.txt", "c\n"), { error: "Refused" }]),
    { error: "Refused" },
  ];
  await server.ended(await codex.say(server, "Fail", steps));
  assert.equal((await timeline(sandbox)).runs.length, 2);
  await server.ended(await codex.say(server, "Succeed"));
  const expected = ["cancelled", "error: Refused", "completed"];
  assert.deepEqual(endings(await timeline(sandbox)), expected);
  assert.ok(project.has("c.txt"));
  await rollBackRun(sandbox, 1);
  assert.deepEqual(withoutPlaceholders(project), before);
  await server.finish();
  assert.deepEqual(endings(await reimported(sandbox)), expected);
});

test("a subagent that fails does not keep its run active", async (t) => {
  const { sandbox, project, codex } = await recordedCodex(t);
  const steps = codex.subagent("Fail", [codex.write("a.txt", "a\n"), { error: "Refused" }]);
  const { server, turn } = await codex.begin("Delegate", steps);
  await server.ended(turn);

  await timeline(sandbox);
  assert.ok(project.has("a.txt"));
  await rollBackRun(sandbox, 1);
  assert.deepEqual(project.picture(), {});
});

test("a plan is approved by the next prompt, and its worker run goes on there", async (t) => {
  const { sandbox, codex } = await recordedCodex(t);
  const { host, url } = await startMcpServer(sandbox);
  const docs = `url = "${url}"\nrequired = true\ndefault_tools_approval_mode = "approve"`;
  fs.appendFileSync(codex.config, `\n[mcp_servers.docs]\n${docs}\n`);
  const { server, turn } = await codex.begin("Hello", []);
  await server.ended(turn);
  const plan = "<proposed_plan>\n# Codes\nAdd them.\n</proposed_plan>";
  await server.ended(await codex.say(server, "Plan codes", ["Which kind?"], "plan"));
  await server.ended(await codex.say(server, "Any kind", [plan], "plan"));
  const steps = [
    { tool: "exec", input: "text(await tools.mcp__docs__lookup({}));" },
    ...codex.subagent("Write c", [codex.write("c.txt", "c\n")]),
  ];
  await server.ended(await codex.say(server, "Implement the plan.", steps, "default"));
  await timeline(sandbox);

  assert.deepEqual(await labels(sandbox, "worker"), [
    "Planned work: Plan codes",
    "Planning",
    "Planning goes on",
    "Approval requested: Codes",
    "Plan approved",
    "Making changes",
    "Subagent started: helper",
    "Subagent finished: helper",
    "Planned work completed",
  ]);
  const { sections } = await newestDetail(sandbox, "worker");
  assert.equal(sections["Approved plan"].text, "# Codes\nAdd them.");
  assert.match(sections.Subagents.facts[0].value, /changed c\.txt · 20\.7k tokens/);
  assert.deepEqual(await labels(sandbox, "connection"), [`Called MCP server docs at ${host}`]);
});
