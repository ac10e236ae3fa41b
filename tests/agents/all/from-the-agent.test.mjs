// A real agent finds the /turnback command and the MCP server, and undoes its own work with each.

import assert from "node:assert/strict";
import test from "node:test";
import { QUICK_AGENTS } from "../../support/agents/all.mjs";
import { changes, timeline } from "../../support/timeline.mjs";

/** Only the command's text has these words. */
const PASSAGE = "Turnback has recorded what this session did to files";

for (const [name, recorded] of QUICK_AGENTS) {
  test(`${name} undoes its work with /turnback, and with the MCP server`, async (t) => {
    const { sandbox, project, model, [name]: agent } = await recorded(t);
    const { agents } = await sandbox.turnback("setup", "--agent", name, "--mcp");
    assert.deepEqual([agents[0].mcp, agents[0].notes], [true, []]);
    agent.leaveSandbox?.();
    agent.allowMcpServer?.("turnback");
    const request = () => model.requests(PASSAGE).at(-1);
    const seen = [];
    const look = () => seen.push(project.has("a.txt"));
    model.scriptPassage(PASSAGE, [
      agent.shell("echo one > a.txt"),
      () => {
        look();
        const [, revert] = JSON.stringify(request()).match(/`([^`]+ revert --yes) ID`/);
        return agent.shell(`${revert} run:1`);
      },
      () => (look(), agent.shell("echo two > a.txt")),
      () => (look(), mcpCall(request(), "revert", { checkpoint: "run:1" })),
      () => (look(), "Undone."),
    ]);

    if (agent.command) await agent.command("turnback", "the-last-step");
    else await agent.prompt("/turnback the-last-step");

    assert.match(JSON.stringify(request()), /the-last-step/);
    assert.deepEqual(seen, [true, false, true, false]);
    const { checkpoints } = await timeline(sandbox);
    const ofKind = (kind) => checkpoints.filter((it) => it.kind === kind).map(changes);
    assert.deepEqual(ofKind("tool").slice(-4), [["created a.txt"], [], ["created a.txt"], []]);
    assert.deepEqual(ofKind("rollback"), [["deleted a.txt"], ["deleted a.txt"]]);
    await sandbox.turnback("redo", "--yes");
    assert.equal(project.read("a.txt"), "two\n");
  });
}

/** A block that calls one of Turnback's tools, under the name that the agent has given it. */
function mcpCall(request, name, input) {
  const named = JSON.stringify(request).match(`(?:mcp_+)?turnback[_-]+${name}`);
  return named ? { tool: named[0], input } : { tool: name, namespace: "mcp__turnback", input };
}
