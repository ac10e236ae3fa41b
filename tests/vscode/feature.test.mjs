// One feature from plan to merge: real Claude Code, git and `gh`, and then its story in the editor.

import assert from "node:assert/strict";
import test from "node:test";
import { ASKING, recordedClaude } from "../support/agents/claude.mjs";
import { GitHub } from "../support/github.mjs";
import { labels } from "../support/history.mjs";
import { tool } from "../support/tools.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

const BRANCH = "shop-12-discount-codes";
const PROMPT = "Add discount codes";
const PLAN = "# Two seasonal codes\nOne worker for each, then the tests.";
const TESTS = `import assert from "node:assert";
import fs from "node:fs";
import test from "node:test";
for (const code of ["SPRING", "AUTUMN"]) {
  test(code, () => assert.ok(fs.readFileSync("codes.txt", "utf8").includes(code)));
}
`;
const MERGE_WORKERS = `for lane in .claude/worktrees/*; do
  git merge -q --no-edit -X ours "$(git -C "$lane" rev-parse HEAD)" && git worktree remove -f -f "$lane"
done`;

const STORY = [
  /^Add discount codes/,
  /^Planning/,
  /^Approval requested: Two seasonal codes/,
  /^Plan approved/,
  /^Making changes/,
  /^Subagent started: Add (SPRING|AUTUMN).*lane agent-/,
  /^Subagent started: Add (SPRING|AUTUMN).*lane agent-/,
  /^Conflict between agent-\w+ and agent-\w+ in codes\.txt/,
  /^Conflict .*resolved/,
  /^Running tests/,
  /^1 failed, 1 passed: sh test\.sh/,
  /^2 passed: sh test\.sh/,
  /^Planned work completed/,
  /^Pull request #1 opened/,
  /^Pull request #1 merged/,
];

async function buildFeature(t) {
  const { sandbox, model, claude } = await recordedClaude(t, {
    ".gitignore": ".claude/\n",
    "codes.txt": "none\n",
    "codes.test.mjs": TESTS,
    "test.sh": `exec '${tool("nodejs/bin/node")}' --test codes.test.mjs\n`,
  });
  sandbox.home.write({ ".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n" });
  const listed = (type, text) =>
    until(text, async () => (await labels(sandbox, type)).some((label) => label.includes(text)));
  const once = (type, text, step) => () => listed(type, text).then(() => step);
  const writePlan = () => {
    const [file_path] = JSON.stringify(model.requests(PROMPT)[0]).match(
      /\/[^ ]+\/plans\/[\w-]+\.md/,
    );
    return { tool: "Write", input: { file_path, content: PLAN } };
  };
  const worker = (code) =>
    claude.subagent(
      `Add ${code}`,
      [claude.shell(`echo ${code} > codes.txt && git commit -qam 'Add ${code}'`)],
      { isolation: "worktree" },
    );

  await claude.prompt("Say hello", ["Hello."]);
  claude.newSession();
  const steps = [
    writePlan,
    { tool: "ExitPlanMode", id: "toolu_plan", input: {} },
    claude.shell(`git checkout -qb ${BRANCH}`),
    [worker("SPRING"), worker("AUTUMN")],
    once("conflict", "Conflict between", claude.shell(MERGE_WORKERS)),
    once("conflict", "resolved", claude.shell("sh test.sh")),
    claude.shell("echo SPRING AUTUMN > codes.txt && git commit -qam 'Keep both codes'"),
    claude.shell("sh test.sh"),
    "Both codes work.",
  ];
  const running = claude.begin(PROMPT, steps, [...ASKING, "--permission-mode", "plan"]);
  await running.answer("toolu_plan");
  await running.ended();
  await running.finish();

  // Only now, since Claude Code fetches from a remote before it makes a worktree.
  const github = await GitHub.start(sandbox);
  const request = github.open(BRANCH, "Discount codes");
  github.switchOn();
  await listed("pr", "opened");
  request.merge();
  await listed("pr", "merged");
  return sandbox;
}

function assertInOrder(rows, patterns) {
  let next = 0;
  for (const row of rows) if (patterns[next]?.test(row)) next++;
  assert.equal(patterns[next], undefined, `${patterns[next]} is out of order:\n${rows.join("\n")}`);
}

test("a feature is told in order, from its plan to its merge", async (t) => {
  const sandbox = await buildFeature(t);
  const editor = await openVsCode(sandbox);
  // The list draws only the rows that are in sight.
  await editor.page.setViewportSize({ width: 1360, height: 2200 });
  const view = editor.webview("webviewView");
  const detail = editor.webview();
  const event = (name) => view.getByRole("option", { name });
  const chip = (name) => view.getByRole("group", { name: "Filters" }).getByRole("button", { name });
  const heading = (text) => view.locator(".canvas .heading", { hasText: text });

  await editor.command("Turnback: Open History");
  await editor.click(chip("Group"));
  await editor.pick("By issue");
  await heading("SHOP-12").waitFor();
  await heading("No issue").waitFor();
  await editor.click(chip(/^Issue/));
  await editor.tick("SHOP-12");
  await heading("No issue").waitFor({ state: "detached" });
  await event(STORY.at(-1)).waitFor();
  const rows = await view
    .getByRole("option")
    .evaluateAll((options) =>
      options
        .sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top)
        .map((option) => option.getAttribute("aria-label")),
    );
  assertInOrder(rows, STORY);
  assert.ok(!rows.some((row) => row.includes("Say hello")));
  const lanes = rows
    .filter((row) => /^Subagent started/.test(row))
    .map((row) => /agent-\w+/.exec(row)[0]);
  assert.equal(new Set(lanes).size, 2);

  await editor.click(event(/^Planned work completed/));
  await detail.getByText("One worker for each, then the tests.").waitFor();
  for (const lane of lanes) {
    await detail.getByText(new RegExp(`in ${lane} .*changed codes\\.txt .*tokens`)).waitFor();
  }
  await detail.getByRole("button", { name: /^2 passed/ }).waitFor();
  await editor.screenshot("feature");

  await editor.click(detail.getByRole("button", { name: "More…" }));
  await editor.pick("Link Session to Issue", "link");
  assert.equal(await editor.type("A Linear, Jira or GitHub key", "shop-13"), "SHOP-12");
  await editor.notification("to SHOP-13").waitFor();
  await event(/^Plan approved/).waitFor({ state: "detached" });
});
