// A command that a real agent runs means that agent's session, though another has worked since.

import assert from "node:assert/strict";
import test from "node:test";
import { QUICK_AGENTS } from "../../support/agents/all.mjs";

for (const [name, recorded] of QUICK_AGENTS) {
  test(`inside ${name}, its own session is the default`, async (t) => {
    const { sandbox, project, [name]: agent } = await recorded(t);
    // From inside Codex's sandbox, no socket can be reached.
    agent.leaveSandbox?.();
    const command = "turnback run -- true; turnback timeline --json > inside.json";

    await agent.prompt("Look at the timeline", [agent.shell(command)]);

    const { session } = JSON.parse(project.read("inside.json"));
    assert.equal(session.agent, name);
    assert.equal((await sandbox.turnback("sessions")).total, 2);
  });
}
