import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { BRIEFLY, retry } from "../support/gestures.mjs";
import { CART } from "../support/shop.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

const PROMPT = "Count quantities, round the total and raise the tax";
const RATES = "export const TAX = 0.2;\n";
const COUNTED = CART.replace("item.price", "item.price * item.quantity");
const ROUNDED = COUNTED.replace("net * (1 + TAX)", "Math.round(net * (1 + TAX))");

const times = (length, key) => Array.from({ length }, () => key);

test("reviewing Claude Code's changes in place", async (t) => {
  const files = { "src/cart.js": CART, "src/rates.js": RATES };
  const { sandbox, project, claude } = await recordedClaude(t, files);
  const editor = await openVsCode(sandbox);
  const marks = editor.page.locator(".part.editor .codelens-decoration:visible", {
    hasText: "Keep",
  });
  const lens = (name) => marks.first().getByRole("button", { name });
  const change = (name) => editor.row(name, "Agent Changes");
  const holds = (path, text) => until(`${path} to hold ${text}`, () => project.read(path) === text);
  const floored = ROUNDED.replace("Math.round", "Math.floor");

  await editor.step(t, "marks appear while the agent works, with the prompt", async () => {
    await editor.openFile("src/cart.js");
    // A new window misses what is written before its file watcher has started.
    await retry("VS Code to follow the file", async () => {
      project.write({ "src/cart.js": `${CART}// watched ${Date.now()}\n` });
      await editor.line("// watched").waitFor(BRIEFLY);
      return true;
    });
    project.write({ "src/cart.js": CART });
    await editor.line("// watched").waitFor({ state: "detached" });
    await claude.prompt(PROMPT, [
      claude.read("src/cart.js"),
      claude.write("src/cart.js", ROUNDED),
      claude.shell("sed -i s/0.2/0.25/ src/rates.js"),
      "Quantities count, the total is rounded, and the tax is 25%.",
    ]);
    await editor.runEnded();
    await editor.line("Math.round").waitFor();
    await editor.counts(marks, 2);
    await lens(/“Count quantities.*Claude Code/).waitFor();
    await editor.toggleView("Agent Changes");
    await change(/^src\/rates\.js, modified, 1 hunk/).waitFor();
    await editor.expand(change(/^src\/cart\.js, modified, 2 hunks/));
    await change(/^Line 9/).waitFor();
    await editor.screenshot("marks");
  });

  await editor.step(t, "one is kept by a click", async () => {
    await editor.click(lens("Keep"), { arrival: "mousedown" });
    await editor.counts(marks, 1);
    await change(/^src\/cart\.js, modified, 1 hunk/).waitFor();
    assert.equal(project.read("src/cart.js"), ROUNDED);
  });

  await editor.step(t, "keys lead to the one from sed, and undo it", async () => {
    await editor.putCursor("Math.round", 9);
    await editor.chord(editor.text, "Control+K Alt+N");
    await editor.line("TAX = 0.25").waitFor();
    await editor.chord(editor.text, "Control+K Alt+U");
    await editor.notification("1 file changed back").waitFor();
    assert.equal(project.read("src/rates.js"), RATES);
    await editor.counts(marks, 0);
  });

  await editor.step(t, "the third follows typing, and is still there after a reload", async () => {
    await editor.openFile("src/cart.js");
    await editor.putCursor("Math.round", 9);
    await editor.keys(
      editor.text,
      "End",
      "Home",
      ...times(12, "ArrowRight"),
      ...times(5, "Delete"),
    );
    await editor.typeInFile("floor");
    await lens(/^Edited since/).waitFor();
    await editor.keys(editor.text, "Control+S");
    await holds("src/cart.js", floored);
    await editor.reload();
    await editor.counts(marks, 1);
    await lens(/^Edited since/).waitFor();
  });

  await editor.step(t, "a merge that is closed unfinished writes nothing", async () => {
    await editor.click(editor.statusBar.getByText("Undo Last Run"));
    assert.match(await editor.answer("Resolve Conflicts…"), /cart\.js/);
    await editor.page.getByText("1 Conflict Remaining").waitFor();
    await editor.command("File: Save");
    await editor.command("View: Close Editor");
    // The button depends on whether the save has ended yet.
    await editor.answer(/(Close|Save) with Conflicts/);
    assert.match(await editor.answer("Cancel"), /was not completed/);
    assert.equal(project.read("src/cart.js"), floored);
  });

  await editor.step(t, "the rollback's conflict is settled in the merge editor", async () => {
    await editor.chord(editor.text, "Control+K Alt+Z");
    await editor.answer("Resolve Conflicts…");
    const accept = editor.page.getByRole("button", { name: "Accept Current" });
    await accept.waitFor();
    await editor.screenshot("merge");
    await editor.click(accept);
    await editor.click(editor.page.getByRole("button", { name: "Complete Merge" }));
    assert.match(await editor.answer("Roll Back"), /as you have merged it/);
    await editor.notification("1 file restored").waitFor();
    assert.equal(project.read("src/cart.js"), floored.replace(" * item.quantity", ""));

    await editor.dismiss("1 file restored", "Undo This");
    await editor.answer("Undo This");
    await holds("src/cart.js", floored);
    assert.equal(project.read("src/rates.js"), RATES);
  });

  await editor.step(t, "a version is restored from the file's history", async () => {
    await editor.openFile("src/cart.js");
    await editor.command("Turnback: Show File History");
    await editor.choose(editor.row(/^Write src\/cart\.js/, "File History"), "Restore This Version");
    await editor.answer("Restore");
    await holds("src/cart.js", ROUNDED);
  });

  await editor.step(t, "going back to a time undoes the agent's work since", async () => {
    await editor.command("Turnback: Go Back to a Time…");
    await editor.type("What every agent has changed", "1h");
    await editor.answer("Roll Back");
    await holds("src/cart.js", CART);
  });
});
