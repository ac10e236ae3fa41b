// Each recipe of the manual, by the clicks that it names, with the real Claude Code.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { CART } from "../support/shop.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

const COUNTED = CART.replace("item.price", "item.price * item.quantity");
const KEY = "sk-test-51-not-a-real-key";

test("the recipes", async (t) => {
  const { sandbox, project, model, claude } = await recordedClaude(t, {
    ".gitignore": ".env\nuploads/\nnode_modules/\n",
    "package.json": JSON.stringify({ scripts: { test: "sh node_modules/check" } }),
    "src/cart.js": CART,
  });
  project.write({ ".env": "PORT=3000\n", "uploads/cat.jpg": "\0cat" });
  const editor = await openVsCode(sandbox);
  const holds = (path, text) => until(`${path} to hold ${text}`, () => project.read(path) === text);
  const work = async (prompt, ...steps) => {
    await claude.prompt(prompt, [...steps, `Finished: ${prompt}`]);
    await editor.runEnded();
  };
  const undoLastRun = async () => {
    await editor.click(editor.statusBar.getByText("Undo Last Run"));
    return editor.answer("Roll Back");
  };

  await editor.step(t, "keep only part", async () => {
    const both = COUNTED.replace("(1 + TAX)", "1.25");
    await work("Count quantities", claude.read("src/cart.js"), claude.write("src/cart.js", both));
    await editor.openFile("src/cart.js");
    const marks = editor.page.locator(".codelens-decoration:visible", { hasText: "Keep" });
    for (const [name, count] of Object.entries({ Keep: 2, Undo: 1 })) {
      await editor.counts(marks, count);
      await editor.click(marks.first().getByRole("button", { name }), { arrival: "mousedown" });
    }
    await holds("src/cart.js", COUNTED);
  });

  await editor.step(t, "which step broke it", async () => {
    project.write({ "node_modules/check": "grep -q '1 + TAX' src/cart.js\n" });
    const tidy = claude.shell("sed -i 's/1 + TAX/TAX/' src/cart.js");
    await work("Tidy up", tidy, claude.write("README.md", "# Shop\n"));
    await editor.choose(
      editor.row(/^Count quantities.*2 runs/),
      "Find the Step That Broke a Command",
    );
    await editor.type("A shell command", "npm test");
    await editor.terminal(/sed -i.*Press Enter to close/).waitFor();
    await editor.keys(editor.terminalInput, "Enter");
    await editor.choose(editor.row(/^Bash sed.*broke npm test/), "Revert Only This Step");
    assert.match(await editor.answer("Revert"), /1 file to restore.*src\/cart\.js/s);
    await holds("src/cart.js", COUNTED);
    assert.equal(project.read("README.md"), "# Shop\n");
  });

  await editor.step(t, "I pasted a secret", async () => {
    await work(`Pay with ${KEY}`, claude.write("pay.js", `const key = "${KEY}";\n`));
    project.write({ "pay.js": "const key = process.env.KEY;\n" });
    await editor.command("Turnback: Forget a Piece of Text…");
    await editor.type("A secret to remove", KEY);
    assert.match(await editor.answer("Forget for Good"), /pay\.js.*cannot be undone.*own copy/s);
    await editor.row(/^Run 3.*Pay with \[removed/).waitFor();
    assert.deepEqual((await sandbox.turnback("search", KEY)).events, []);
  });

  await editor.step(t, "try another way", async () => {
    await work("Add a cache", claude.write("cache.js", "// a cache\n"));
    await editor.choose(editor.row(/^Run 3/), "Fork From Here", "In a New Lane");
    await editor.type("A name for the new lane", "retry");
    await editor.terminal("Finished: Pay with").waitFor();
    model.script("Add an index", [claude.shell("cp .env index.txt"), "The index is in."]);
    await editor.typeInTerminal("Add an index", "The index is in.");
    await editor.runEnded();

    assert.match(await undoLastRun(), /1 file to delete.*cache\.js/s);
    await editor.toggleView("Lanes");
    await editor.choose(editor.row(/^retry.*not landed/, "Lanes"), "Land Lane in This Folder");
    assert.match(await editor.answer("Land"), /index\.txt \(is added\)/);
    await editor.row(/^retry(?!.*not landed).*landed/, "Lanes").waitFor();
    assert.deepEqual([project.read("index.txt"), project.has("cache.js")], ["PORT=3000\n", false]);
  });
});

test("the recipes for going back", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t, {
    ".gitignore": ".env\nuploads/\n",
    "src/cart.js": CART,
  });
  project.write({ ".env": "PORT=3000\n", "uploads/cat.jpg": "\0cat" });
  const before = project.picture();
  await claude.prompt("Clean up the project", [claude.shell("git clean -fdx"), "All clean."]);
  const editor = await openVsCode(sandbox);

  await editor.step(t, "it deleted my data", async () => {
    await editor.click(editor.statusBar.getByText("Undo Last Run"));
    assert.match(await editor.answer("Roll Back"), /2 files to restore.*\.env.*cat\.jpg/s);
    await editor.notification("2 files restored").waitFor();
    assert.deepEqual(project.picture(), before);
  });

  await editor.step(t, "it was fine ten minutes ago", async () => {
    await claude.prompt("Drop the tax", [claude.shell("sed -i /TAX/d src/cart.js"), "Dropped."]);
    await editor.runEnded();
    project.write({ "src/cart.js": `${project.read("src/cart.js")}// mine\n` });
    await editor.command("Turnback: Go Back to a Time…");
    await editor.type("What every agent has changed", "10m");
    assert.match(await editor.answer("Roll Back"), /src\/cart\.js/);
    await until("the tax", () => project.read("src/cart.js") === `${CART}// mine\n`);
  });
});
