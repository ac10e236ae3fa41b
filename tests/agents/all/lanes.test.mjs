// Real agents in lanes that were forked from their own sessions.

import assert from "node:assert/strict";
import test from "node:test";
import { QUICK_AGENTS } from "../../support/agents/all.mjs";
import { assertResumed, historyThrough, recordedClaude } from "../../support/agents/claude.mjs";
import { Folder } from "../../support/folder.mjs";

const CHECK = "grep -q queue worker.txt && echo 1 passed || { echo 1 failed; exit 1; }\n";

test("a session is forked mid-run into two lanes, both run, and the better one lands", async (t) => {
  const files = { "worker.txt": "idle\n", "test.sh": CHECK };
  const { sandbox, project, model, claude } = await recordedClaude(t, files);
  const git = async (cwd, ...args) => (await sandbox.run("git", args, { cwd })).stdout;
  let midRun;
  const forks = {};
  // The model holds its answer back, so that the run is still active while it is forked.
  const fork = async () => {
    midRun = project.picture();
    for (const name of ["poll", "queue"]) {
      forks[name] = await sandbox.turnback("continue", "toolu_plan", "--lane", name);
    }
    return claude.write("later.txt", "later\n");
  };
  await claude.prompt("Plan it", [claude.write("plan.md", "A plan\n", "toolu_plan"), fork]);
  const history = historyThrough(model.requests("Plan it").at(-1), "toolu_plan");

  for (const [name, { lane, launch }] of Object.entries(forks)) {
    assert.deepEqual(new Folder(lane.root).picture(), midRun);
    const steps = [claude.shell(`echo ${name} > worker.txt`), claude.shell("sh test.sh")];
    assertResumed(await claude.resume(launch, `Use a ${name}`, steps), history, `Use a ${name}`);
    assert.equal(await git(lane.root, "status", "--short"), " M worker.txt\n?? plan.md\n");
  }

  const { left, right, files: differing } = await sandbox.turnback("lane", "diff", "poll", "queue");
  assert.deepEqual([left.tests.passed, right.tests.passed], [false, true]);
  assert.ok(left.tokens.output > 0 && right.tokens.output > 0);
  assert.deepEqual(
    differing.map(({ path }) => path),
    ["worker.txt"],
  );

  await sandbox.turnback("lane", "land", "queue", "--yes");
  await sandbox.turnback("lane", "delete", "poll", "--yes");
  assert.equal(project.read("worker.txt"), "queue\n");
  const status = await git(project.root, "status", "--short");
  assert.equal(status, " M worker.txt\n?? later.txt\n?? plan.md\n");
  assert.equal(await git(project.root, "fsck", "--strict"), "");
  const worktrees = await git(project.root, "worktree", "list", "--porcelain");
  assert.deepEqual(worktrees.match(/^(branch|prunable).*/gm), [
    "branch refs/heads/main",
    "branch refs/heads/queue",
  ]);
});

for (const [name, recorded] of QUICK_AGENTS) {
  test(`${name} in a new lane is kept out of the old folder, and is replayed`, async (t) => {
    const { sandbox, project, model, [name]: agent } = await recorded(t);
    // Gemini CLI asks about every folder that it has not seen.
    sandbox.addVariables({ GEMINI_CLI_TRUST_WORKSPACE: "true" });
    await agent.prompt("First", ["The first reply."]);

    const { lane, launch, session } = await sandbox.turnback("continue", "run:1", "--lane");
    const steps = [agent.shell(`touch ${project.path("stray")}`), agent.shell("touch own")];
    await agent.resume(launch, "Second", steps);
    assert.deepEqual([project.has("stray"), new Folder(lane.root).has("own")], [false, true]);
    assert.match(JSON.stringify(model.requests("Second").at(-1)), /must not touch/);

    // The second of two prompts would open the agent's interface, which the test does not wait for.
    model.script("Edited prompt", ["Replayed."]);
    const replay = ["continue", "run:1", "--before", "--session", session, "--lane", "--rerun"];
    sandbox.start("turnback", [...replay, "--prompt", "Edited prompt"]);
    assert.doesNotMatch(JSON.stringify(await model.firstRequest("Edited prompt")), /first reply/);
  });
}
