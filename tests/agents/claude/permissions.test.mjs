import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { ASKING, recordedClaude } from "../../support/agents/claude.mjs";
import { labels, newestDetail } from "../../support/history.mjs";
import { startMcpServer } from "../../support/mcp.mjs";
import { reimported } from "../../support/timeline.mjs";

function editJson(file, edit) {
  const value = JSON.parse(fs.readFileSync(file, "utf8"));
  edit(value);
  fs.writeFileSync(file, JSON.stringify(value));
}

test("decisions and hosts are the same live and imported", async (t) => {
  const { sandbox, claude } = await recordedClaude(t);
  const { host, url } = await startMcpServer(sandbox);
  editJson(
    sandbox.home.path(".claude.json"),
    (it) => (it.mcpServers = { docs: { type: "http", url } }),
  );
  editJson(claude.settings, (settings) => {
    settings.permissions.deny = ["Bash(rmdir:*)"];
    // Otherwise Claude Code asks its vendor about the host first.
    settings.skipWebFetchPreflight = true;
  });
  const fetch = (id) => ({
    tool: "WebFetch",
    id,
    input: { url: `https://${host}/`, prompt: "Read" },
  });
  const steps = [
    claude.shell("touch a"),
    { tool: "mcp__docs__lookup", id: "toolu_mcp", input: {} },
    fetch("toolu_no"),
    fetch("toolu_yes"),
    claude.shell("rmdir b"),
  ];
  const running = claude.begin("Look it up", steps, ASKING);
  await running.answer("toolu_mcp");
  await running.answer("toolu_no", "Not now");
  await running.answer("toolu_yes");
  await running.ended();
  await running.finish();

  for (const source of ["hooks", "the transcript"]) {
    if (source !== "hooks") await reimported(sandbox);
    assert.deepEqual(await labels(sandbox, "refusal"), [
      "Let through: Bash touch a",
      "Asked about: mcp__docs__lookup",
      "Approved: mcp__docs__lookup",
      `Asked about: WebFetch https://${host}/`,
      `Refused: WebFetch https://${host}/`,
      `Asked about: WebFetch https://${host}/`,
      `Approved: WebFetch https://${host}/`,
      "Refused: Bash rmdir b",
    ]);
    const { facts } = await newestDetail(sandbox, "refusal");
    assert.equal(facts["Decided by"], "a rule in the user settings");
    // The server speaks no TLS.
    assert.deepEqual(await labels(sandbox, "connection"), [
      `Called MCP server docs at ${host}`,
      `Fetched from ${host}, and failed`,
    ]);
  }
});
