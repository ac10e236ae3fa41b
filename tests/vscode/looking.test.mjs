import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { PROMPTS, REPLIES, threeRuns } from "../support/shop.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("looking at a session", async (t) => {
  const { sandbox, project, pictures } = await threeRuns(t);
  const editor = await openVsCode(sandbox);
  const tree = editor.view("Timeline").getByRole("tree");
  const focusedTree = tree.and(editor.page.locator(":focus"));
  const diffs = editor.page.locator(".multiDiffEntry .header-content:visible");
  const sessions = async () => (await sandbox.turnback("sessions")).total;
  await editor.collapse(editor.row(/^Run 3/));
  await editor.expand(editor.row(/^Run 2/));

  await editor.step(t, "Copy Output", async () => {
    await editor.choose(editor.row(/^Bash rm src/), "Copy Output");
    await editor.copied("tidied");
  });

  await editor.step(t, "Show Changes opens the multi-file diff editor", async () => {
    await editor.choose(editor.row(/^Run 1/), "Show Changes");
    await editor.line("item.price * item.quantity").waitFor();
    await diffs.filter({ hasText: "CHANGELOG.md" }).waitFor();
    await editor.counts(diffs, 2);
    await editor.screenshot("changes");
  });

  await editor.step(t, "Compare With Now", async () => {
    await editor.choose(editor.row(REPLIES[1]), "Compare With Now");
    await editor.line("cart with discount codes").waitFor();
    await diffs.filter({ hasText: "rates.js" }).waitFor();
  });

  await editor.step(t, "a click on a file shows its diff, and keys step to the next", async () => {
    await editor.expand(editor.row(/^Write src\/discount\.js/));
    await editor.click(editor.row(/^src\/discount\.js, created/));
    await editor.line("SPRING: 0.1").waitFor();
    await focusedTree.waitFor();
    await editor.keys(tree, "Alt+Period");
    await editor.line("(1 - discount)").waitFor();
    await editor.screenshot("next change");
    await editor.keys(tree, "Alt+Comma");
    await editor.line("SPRING: 0.1").waitFor();
  });

  await editor.step(t, "Show Details on a session gives the whole transcript", async () => {
    await editor.choose(editor.row(new RegExp(`^${PROMPTS[0]}`)), "Show Details");
    await editor.line("Tokens: 4,800 in, 36,000 cached, 600 out").waitFor();
    await editor.line("The subtotal ignores quantity.").waitFor();
    await editor.screenshot("transcript");
  });

  await editor.step(t, "a single click shows the details and starts nothing", async () => {
    await editor.click(editor.row(/^Bash rm src/));
    await editor.line("deleted src/legacy.js").waitFor();
    await editor.screenshot("details");
    assert.equal(await sessions(), 1);
  });

  await editor.step(t, "Enter continues from the focused row", async () => {
    await focusedTree.waitFor();
    await editor.keys(tree, "ArrowDown", "Enter");
    await editor.terminal(REPLIES[1]).waitFor();
    assert.equal(await sessions(), 2);
  });

  await editor.step(t, "a double click continues", async () => {
    const original = editor.row(/^Run 1/).last();
    await editor.expand(original);
    await editor.doubleClick(editor.row(REPLIES[0]), editor.tab(/Claude Code/).nth(1));
    await editor.terminal(REPLIES[0]).filter({ hasNotText: REPLIES[1] }).waitFor();
    assert.equal(await sessions(), 3);
  });

  await editor.step(
    t,
    "the timeline opens by key from the agent's tab, and can be searched",
    async () => {
      await editor.command("View: Show Explorer");
      await tree.waitFor({ state: "hidden" });
      await editor.chord(editor.terminalInput, "Control+K Alt+T");
      await focusedTree.waitFor();
      await editor.command("Turnback: Find in Timeline");
      await editor.fill(editor.page.locator(".monaco-tree-type-filter input"), "discount");
      await editor
        .view("Timeline")
        .locator(".highlight", { hasText: "discount" })
        .first()
        .waitFor();
    },
  );

  assert.deepEqual(project.picture(), pictures[3]);
});

test("an agent that says too much, and says it in markup", async (t) => {
  const { sandbox, claude } = await recordedClaude(t);
  const thoughts = Array.from({ length: 230 }, (_, index) => ({ thinking: `Thought ${index}.` }));
  await claude.prompt("Think hard", [[...thoughts, "Thought enough."]]);
  const editor = await openVsCode(sandbox);

  await editor.step(
    t,
    "a long run shows its newest rows, and earlier ones on request",
    async () => {
      await editor.row(/^\d+ earlier checkpoints/).waitFor();
      assert.equal(await editor.row(/^Thought 0\./).count(), 0);
      await editor.click(editor.row(/^\d+ earlier checkpoints/));
      await editor.row(/^Thought 0\./).waitFor();
      await editor.keys(editor.view("Timeline").getByRole("tree"), "End");
      await editor.row(/^Thought enough\./).waitFor();
    },
  );

  await editor.step(t, "an agent's text stays text", async () => {
    await editor.press("Timeline", "Collapse All");
    claude.newSession();
    const markup = "[x](command:workbench.action.quit) $(zap) <b>bold<b>";
    await claude.prompt(`Say ${markup}`, [claude.write(markup, "a\n"), `Said ${markup}`]);
    sandbox.project.write({ [markup]: "b\n" });
    await editor.runEnded();
    const rendered = editor.page.locator('a[href^="command:workbench"], .codicon-zap, b');

    const reply = editor.row(/^Said /);
    const hover = await editor.pointAt(reply.getByText(markup), markup);
    assert.deepEqual(hover.links, []);
    assert.doesNotMatch(hover.tags.join(" "), /\bb\.|codicon-zap/);
    assert.equal(await rendered.count(), 0);

    await editor.click(reply);
    await editor.line("Said [x](command:workbench.action.quit)").waitFor();
    await editor.choose(editor.row(/^Run 1/), "Roll Back to Before This");
    await editor.dialog.getByText("command:workbench").waitFor();
    assert.equal(await rendered.count(), 0);

    await editor.answer("Roll Back");
    await editor.notification("(command:workbench.action.quit)").waitFor();
    assert.equal(await rendered.count(), 0);
  });
});
