// What `turnback status` says of a project's own settings is what the agent does with them.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../../support/agents/claude.mjs";
import { recordedCodex } from "../../support/agents/codex.mjs";
import { recordedCopilot } from "../../support/agents/copilot.mjs";
import { recordedGemini } from "../../support/agents/gemini.mjs";
import { recordedPi } from "../../support/agents/pi.mjs";
import { timeline } from "../../support/timeline.mjs";

const SWITCHES = [
  ["claude", recordedClaude, ".claude/settings.json", '{"disableAllHooks": true}'],
  ["codex", recordedCodex, ".codex/config.toml", "features.hooks = false"],
  ["copilot", recordedCopilot, ".github/copilot/settings.json", '{"disableAllHooks": true}'],
  ["gemini", recordedGemini, ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'],
  ["pi", recordedPi, "../.pi/agent/settings.json"],
];

for (const [name, start, file, text] of SWITCHES) {
  test(`${name}: hooks that ${file} switches off are not called working`, async (t) => {
    const { sandbox, project, [name]: agent } = await start(t);
    if (text) project.write({ [file]: text });
    else agent.configure({ extensions: ["-extensions/turnback.js"] });

    const { agents, recording } = await sandbox.turnback("status");
    const { hooks, message } = agents.find((status) => status.name === name);
    assert.deepEqual([hooks, recording], ["broken", false]);
    assert.ok(message.includes(project.path(file)), message);

    await agent.prompt("Run it", [agent.shell("echo a > a.txt")]);
    const { checkpoints } = await timeline(sandbox);
    assert.equal(checkpoints.flatMap(({ gaps }) => gaps).length, 1);
  });
}
