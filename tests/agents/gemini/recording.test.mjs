// Gemini CLI takes seconds to start, so each test gets much out of one run.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedGemini } from "../../support/agents/gemini.mjs";
import { USAGE } from "../../support/models/gemini.mjs";
import { labels } from "../../support/history.mjs";
import { startMcpServer } from "../../support/mcp.mjs";
import { changes, timeline } from "../../support/timeline.mjs";

test("every kind of call is recorded with its own changes, and undone", async (t) => {
  const files = { "a.txt": "a\n", "src/deep.txt": "x\r\ny\r\n", "old.bin": Buffer.from([0, 255]) };
  const { sandbox, project, gemini } = await recordedGemini(t, files);
  sandbox.home.write({
    ".gemini/policies/test.toml":
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "rmdir"\n' +
      'decision = "deny"\npriority = 900\n',
  });
  const { host, url } = await startMcpServer(sandbox);
  const settings = JSON.parse(fs.readFileSync(gemini.settings, "utf8"));
  const mcpServers = { docs: { httpUrl: url } };
  fs.writeFileSync(gemini.settings, JSON.stringify({ ...settings, mcpServers }));
  const before = project.picture();
  const append = () => gemini.edit("a.txt", "a", "ab");
  const calls = {
    write: [gemini.write("new/b.txt", "b\n"), "done", ["created new/b.txt"]],
    first: [append(), "done", ["modified a.txt"]],
    twin: [append(), "done", ["modified a.txt"]],
    searched: [gemini.edit("deep.txt", "y", "Y"), "done", ["modified src/deep.txt"]],
    shell: [
      gemini.shell("rm old.bin; chmod +x a.txt"),
      "done",
      ["deleted old.bin", "modified a.txt"],
    ],
    failedEdit: [gemini.edit("none.txt", "x", "y"), "failed", []],
    failedShell: [gemini.shell("touch half; exit 3"), "failed", ["created half"]],
    denied: [gemini.shell("rmdir new"), "denied", []],
    inner: [gemini.write("inner.txt", "inner\n"), "done", ["created inner.txt"]],
  };
  const step = (name) => calls[name][0];
  const subagent = gemini.subagent("Write the inner file", [step("inner")]);
  const together = ["p", "q"].map((name) => gemini.shell(`touch ${name}`));
  await gemini.prompt("Do it all", [
    [{ thinking: "**Plan** Write first." }, "Writing.", ...["write", "first", "twin"].map(step)],
    ...["searched", "shell", "failedEdit", "failedShell", "denied"].map(step),
    together,
    [{ tool: "mcp_docs_lookup", input: {} }, subagent],
    "All done.",
  ]);

  const { runs, call, checkpoints } = await timeline(sandbox);
  for (const [name, [{ nativeId }, status, changed]] of Object.entries(calls)) {
    assert.deepEqual(
      [name, call(nativeId).status, changes(call(nativeId))],
      [name, status, changed],
    );
  }
  const shared = new Set(together.flatMap(({ nativeId }) => changes(call(nativeId))));
  assert.deepEqual([...shared].sort(), ["created p", "created q"]);
  assert.equal(call(step("inner").nativeId).container, call(subagent.nativeId).id);
  assert.deepEqual(
    checkpoints.filter(({ kind }) => kind !== "tool").map(({ kind }) => kind),
    ["prompt", "reasoning", "reply", "reply", "sessionEnd"],
  );
  assert.equal(checkpoints.filter(({ kind }) => kind === "tool").length, 14);
  assert.equal(runs[0].tokens.cached, 11 * USAGE.cached);
  assert.deepEqual((await sandbox.turnback("status")).problems, []);
  assert.deepEqual(await labels(sandbox, "refusal"), ["Refused: run_shell_command rmdir new"]);
  assert.deepEqual(await labels(sandbox, "connection"), [`Called MCP server docs at ${host}`]);
  assert.deepEqual((await labels(sandbox, "worker")).slice(2), [
    "Subagent started: Write the inner file",
    "Subagent finished: Write the inner file",
    "Planned work completed",
  ]);

  await sandbox.turnback("rollback", step("first").nativeId, "--yes");
  assert.equal(project.read("a.txt"), "ab\n");
  await sandbox.turnback("rollback", "run:1", "--before", "--yes");
  assert.deepEqual(project.picture(), before);
});

test("a missing hook program is not in the way, and removal gives the settings back", async (t) => {
  const { sandbox, project, model, gemini } = await recordedGemini(t);
  await sandbox.turnback("daemon", "stop");
  fs.rmSync(`${sandbox.turnbackHome}/bin/turnback`);

  const large = "a\n".repeat(100_000);
  await gemini.prompt("Write", [gemini.write("a.txt", large), gemini.shell("echo b > b.txt")]);
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], [large, "b\n"]);
  assert.doesNotMatch(JSON.stringify(model.requests("Write").at(-1).contents), /bin\/turnback/);

  const { hooks, ...others } = JSON.parse(fs.readFileSync(gemini.settings, "utf8"));
  assert.ok(hooks.BeforeTool);
  await sandbox.turnback("setup", "--remove");
  assert.equal(fs.readFileSync(gemini.settings, "utf8"), JSON.stringify(others));
});
