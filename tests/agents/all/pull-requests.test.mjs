// Pull requests, through the real `gh`.

import assert from "node:assert/strict";
import test from "node:test";
import { GitHub } from "../../support/github.mjs";
import { Sandbox } from "../../support/sandbox.mjs";
import { until } from "../../support/until.mjs";

async function project(t) {
  const sandbox = new Sandbox(t);
  await sandbox.commitProject();
  const github = await GitHub.start(sandbox);
  await sandbox.turnback("checkpoint");
  const events = async () => (await sandbox.turnback("history", "--type", "pr")).events.reverse();
  const event = (text) =>
    until(text, async () => (await events()).find(({ label }) => label.includes(text)));
  const labels = async () =>
    (await events()).map(({ label }) => label.replace("Pull request ", ""));
  return { sandbox, github, event, labels };
}

test("a lane's pull request is followed from opening to merging, past a full page", async (t) => {
  const { sandbox, github, event, labels } = await project(t);
  await sandbox.turnback("lane", "new", "cart");
  const request = github.open("cart", "Add a cart", { body: "It adds up." });
  github.open("cart", "Long over", { state: "MERGED", closedAt: new Date(0) });
  for (let count = 0; count < 100; count++) {
    github.open("cart", "From a stranger's fork", { isCrossRepository: true });
  }
  github.switchOn();

  const opened = await event("#1 opened");
  assert.deepEqual([opened.lane.name, opened.icon], ["cart", "pullRequest"]);
  assert.ok(github.queries.some(({ endCursor }) => endCursor === "100"));
  request.review("reviewer", "CHANGES_REQUESTED", "Round the total.");
  request.setChecks({ lint: "SUCCESS", "ci/test": "FAILURE" });
  const failed = await event("checks failed");
  assert.ok(failed.failed);
  const { facts, sections } = await sandbox.turnback("event", failed.id);
  assert.equal(facts.find(({ label }) => label === "Link").value, request.url);
  assert.equal(sections[0].text, "lint: passed\nci/test: failed\n");

  await sandbox.turnback("daemon", "stop");
  request.headRefOid = "2".repeat(40);
  request.setChecks({ lint: null, "ci/test": "SUCCESS" });
  await event("checks running");
  request.setChecks({ lint: "SUCCESS", "ci/test": "SUCCESS" });
  request.merge();
  await event("merged");

  const news = ["opened", "sent back for changes by reviewer", "checks failed"];
  news.push("updated (new commits)", "checks running", "checks passed", "merged");
  assert.deepEqual(
    await labels(),
    news.map((what) => `#1 ${what}: Add a cart`),
  );
  assert.equal((await sandbox.turnback("search", "round the total")).events[0].type, "pr");
});

test("only the latest run of a check counts, as for gh", async (t) => {
  const { sandbox, github, event, labels } = await project(t);
  const request = github.open("main", "Add a cart");
  request.runCheck("CI", "test", "FAILURE");
  request.runCheck("CI", "test", "CANCELLED");
  request.runCheck("CI", "test", "SUCCESS");
  github.switchOn();
  const { sections } = await sandbox.turnback("event", (await event("checks")).id);
  assert.equal(sections[0].text, "test: passed\n");

  request.runCheck("Nightly", "test", "FAILURE");
  request.runCheck("CI", "test", "SUCCESS");
  await event("checks failed");
  request.runCheck("Nightly", "test", "CANCELLED");
  assert.ok(!(await event("checks cancelled")).failed);
  request.runCheck("Nightly", "test", null);
  await event("checks running");
  assert.equal((await labels())[1], "#1 checks passed: Add a cart");
});

test("links in a session need no gh, which is not run until it is switched on", async (t) => {
  const { sandbox, github, event, labels } = await project(t);
  const request = github.open("elsewhere", "Add tax");
  const foreign = "https://example.invalid/other/shop/pull/7";
  const hook = async (name, fields) => {
    const started = sandbox.start("turnback", ["hook", "claude"]);
    const payload = { hook_event_name: name, session_id: "one", cwd: sandbox.project.root };
    payload.transcript_path = sandbox.home.path(".claude/projects/shop/one.jsonl");
    started.stdin.end(JSON.stringify({ ...payload, ...fields }));
    await started.exited;
  };
  await hook("UserPromptSubmit", { prompt: `Do as in (${foreign}).` });
  for (const [command, output] of [
    ["cat CHANGELOG", request.url.replace(/1$/, "99")],
    ["git push && gh pr create --fill", request.url],
  ]) {
    const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: command };
    await hook("PreToolUse", call);
    await hook("PostToolBatch", { tool_calls: [{ ...call, tool_response: output }] });
  }
  await hook("Stop");

  assert.equal((await event("#1 opened")).nativeId, "git push && gh pr create --fill");
  assert.deepEqual(github.queries, []);
  request.close();
  github.switchOn();
  await event("closed");
  assert.deepEqual(await labels(), ["#7 mentioned", "#1 opened", "#1 closed: Add tax"]);
  assert.ok(github.queries.every(({ pr_number: number }) => number !== 7));
});

test("no login and a rate limit are named, and a limit is waited out", async (t) => {
  const { sandbox, github, event } = await project(t);
  const setClock = (seconds) => sandbox.home.write({ clock: String(seconds) });
  const problem = (pattern) =>
    until(pattern, async () => {
      await sandbox.turnback("history");
      return (await sandbox.turnback("status")).problems.some(({ message }) =>
        pattern.test(message),
      );
    });
  await sandbox.turnback("daemon", "stop");
  sandbox.addVariables({ TURNBACK_TEST_CLOCK: sandbox.home.path("clock") });
  github.open("main", "Add a cart");
  github.logOut();
  github.switchOn();
  await problem(/not logged in. Run `gh auth login`/);
  assert.deepEqual(github.queries, []);

  github.rateLimited = true;
  github.logIn();
  await problem(/rate limit is reached. The next try is in 15 minutes/);
  github.rateLimited = false;
  setClock(1000);
  await event("#1 opened");
});
