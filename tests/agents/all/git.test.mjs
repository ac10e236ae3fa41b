// What real agents do to a repository.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../../support/agents/claude.mjs";
import { recordedCodex } from "../../support/agents/codex.mjs";
import { recordedGemini } from "../../support/agents/gemini.mjs";
import { recordedOpenCode } from "../../support/agents/opencode.mjs";
import { recordedPi } from "../../support/agents/pi.mjs";

const AGENTS = {
  claude: recordedClaude,
  codex: recordedCodex,
  gemini: recordedGemini,
  opencode: recordedOpenCode,
  pi: recordedPi,
};

for (const [name, recorded] of Object.entries(AGENTS)) {
  test(`a hard reset by ${name} goes back with its branch`, async (t) => {
    const { sandbox, project, [name]: agent } = await recorded(t, { "rate.txt": "20\n" });
    // Codex's sandbox keeps `.git` read-only.
    if (name === "codex") agent.leaveSandbox();
    project.write({ "rate.txt": "25\n" });
    await sandbox.commitProject();
    const head = async () => (await sandbox.run("git", ["rev-parse", "HEAD"])).stdout;
    const before = await head();
    await agent.prompt("Start over", [agent.shell("git reset -q --hard HEAD~1")]);
    assert.equal(project.read("rate.txt"), "20\n");

    const { git } = await sandbox.turnback("revert", "run:1", "--yes");
    assert.match(git[0].label, /^main goes back from/);
    assert.deepEqual([project.read("rate.txt"), await head()], ["25\n", before]);
  });
}
