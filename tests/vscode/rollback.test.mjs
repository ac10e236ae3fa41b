import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { history } from "../support/models/anthropic.mjs";
import { PROMPTS, REPLIES, threeRuns } from "../support/shop.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

/** Waits for the result of going back, then presses one of its buttons or puts it away. */
function result(editor, button) {
  return editor.dismiss(/ (restored|deleted)/, button);
}

async function redo(editor) {
  await result(editor, "Undo This");
  await editor.answer("Undo This");
  await result(editor);
}

test("the forms of going back", async (t) => {
  const { sandbox, project, model, pictures } = await threeRuns(t);
  const editor = await openVsCode(sandbox);

  await editor.step(t, "Cancel changes nothing", async () => {
    await editor.choose(editor.row(/^Run 1/), "Roll Back to Just After This");
    await editor.answer("Cancel");
    assert.deepEqual(project.picture(), pictures[3]);
  });

  await editor.step(t, "an action that is not available says why", async () => {
    await editor.choose(editor.row(/^Read README/), "Revert Only This Step");
    await editor.notification("No file was changed here").waitFor();
    await editor.screenshot("unavailable");
  });

  await editor.step(t, "Revert Only This Step, and Redo", async () => {
    await editor.choose(editor.row(/^Agent Write the cart tests/), "Revert Only This Step");
    await editor.answer("Revert");
    await editor.notification("Undo This").waitFor();
    assert.deepEqual(project.picture(), { ...pictures[2], "README.md": pictures[3]["README.md"] });
    await redo(editor);
    assert.deepEqual(project.picture(), pictures[3]);
  });

  await editor.step(t, "Restore This File", async () => {
    await editor.expand(editor.row(/^Edit README\.md/));
    await editor.choose(editor.row(/^README\.md, modified/), "Restore This File");
    assert.match(await editor.answer("Roll Back"), /, only README\.md\?/);
    await editor.notification("Undo This").waitFor();
    assert.deepEqual(project.picture(), { ...pictures[3], "README.md": pictures[2]["README.md"] });
    assert.equal(await editor.tab(/Claude Code/).count(), 0);
    await redo(editor);
  });

  await editor.step(t, "Restore Everything to Here takes the person's edits too", async () => {
    project.write({ "notes.txt": "mine\n" });
    await editor.choose(editor.row(/^Run 2/), "Restore Everything to Here");
    assert.match(await editor.answer("Restore Everything"), /notes\.txt \(is deleted/);
    await editor.terminal(REPLIES[1]).waitFor();
    assert.deepEqual(project.picture(), pictures[2]);
    await redo(editor);
    assert.equal(project.read("notes.txt"), "mine\n");
    await editor.terminal(REPLIES[2]).waitFor();
  });

  await editor.step(t, "a rollback is reviewed file by file", async () => {
    project.write({
      "README.md": "# Shop\n\nA small shopping cart with vouchers.\n",
      "src/rates.js": "export const TAX = 0.3;\n",
    });
    const mine = project.picture();
    const row = (name) => editor.sideBar.getByRole("treeitem", { name });
    const says = (text) => editor.sideBar.getByText(text);

    await editor.choose(editor.row(/^Run 1/), "Roll Back to Just After This");
    assert.match(await editor.answer("Review Files…"), /Conflicts.*\n.*README\.md.*\n.*rates\.js/);

    await says("2 in conflict").waitFor();
    await editor.click(row(/^src\/cart\.js/));
    await editor.line("(1 - discount)").waitFor();
    await editor.screenshot("review");

    await editor.setTick(row(/^icon\.png/), false, says("1 kept"));
    await editor.setTick(row(/^src\/discount\.js/), false, says("2 kept"));
    await editor.setTick(row(/^icon\.png/), true, says("1 kept"));
    await editor.choose(row(/^src\/rates\.js/), "Overwrite");
    await row(/^src\/rates\.js/)
      .getByRole("checkbox", { checked: true })
      .waitFor();
    assert.deepEqual(project.picture(), mine);

    await editor.click(editor.sideBar.getByRole("button", { name: "Apply" }));
    assert.match(await result(editor), /Not restored: README\.md/);
    await editor.row(/^Run 3.*rolled back/).waitFor();
    assert.deepEqual(project.picture(), {
      ...pictures[1],
      "notes.txt": mine["notes.txt"],
      "README.md": mine["README.md"],
      "src/discount.js": mine["src/discount.js"],
    });

    // Even the overwritten edit comes back.
    await editor.command("Turnback: Undo Last Rollback");
    await editor.answer("Undo This");
    await result(editor);
    assert.deepEqual(project.picture(), mine);
    await editor.terminal(REPLIES[2]).waitFor();
  });

  await editor.step(
    t,
    "the session's tab restarts, and the undone prompt can be edited",
    async () => {
      await editor.choose(editor.row(/^Run 2/), "Roll Back to Before This");
      await editor.answer("Roll Back");
      await editor.terminal(REPLIES[0]).filter({ hasNotText: REPLIES[1] }).waitFor();
      await editor.counts(editor.tab(/Claude Code/), 1);

      await result(editor, "Edit Undone Prompt");
      await editor.terminal(PROMPTS[1]).waitFor();
      const edited = `${PROMPTS[1]}, but keep the logo`;
      model.script(edited, ["The logo stays."]);
      await editor.typeInTerminal(", but keep the logo", "The logo stays.");
      const texts = history(await model.firstRequest(edited)).map(({ text }) => text);
      assert.deepEqual(
        texts.filter((text) => PROMPTS.includes(text)),
        [PROMPTS[0]],
      );
    },
  );
});

test("what stands in the way of a rollback", async (t) => {
  const text = "one\ntwo\nthree\nfour\nfive\n";
  const { sandbox, project, claude } = await recordedClaude(t, { "a.txt": text });
  await claude.prompt("Shout", [claude.read("a.txt"), claude.edit("a.txt", "five", "FIVE")]);
  const editor = await openVsCode(sandbox);
  const revert = () => editor.choose(editor.row(/^Edit a\.txt/), "Revert Only This Step");

  await editor.step(t, "unsaved edits are saved only with consent, and are kept", async () => {
    await editor.openFile("a.txt");
    await editor.typeInFile("just ");
    await revert();
    assert.match(await editor.answer("Cancel"), /Save 1 file first/);
    assert.equal(project.read("a.txt"), "one\ntwo\nthree\nfour\nFIVE\n");

    await revert();
    await editor.answer("Save and Preview");
    await editor.answer("Revert");
    await editor.line("five").waitFor();
    assert.equal(project.read("a.txt"), "just one\ntwo\nthree\nfour\nfive\n");
    await redo(editor);
  });

  await editor.step(t, "a file that changes after the preview brings a new preview", async () => {
    await revert();
    await editor.dialog.waitFor();
    project.write({ "a.txt": "1\ntwo\nthree\nfour\nFIVE\n" });
    await editor.answer("Revert");
    await editor.dialog.getByText("nothing was written").waitFor();
    assert.equal(project.read("a.txt"), "1\ntwo\nthree\nfour\nFIVE\n");

    await editor.answer("Revert");
    await result(editor);
    assert.equal(project.read("a.txt"), "1\ntwo\nthree\nfour\nfive\n");
  });

  await editor.step(t, "a save during the agent's command stays the person's", async () => {
    const command = "touch made.txt; until grep -q typed a.txt; do sleep 0.05; done";
    const run = claude.prompt("Build", [claude.shell(command)]);
    await until("the command to begin", () => project.has("made.txt"));
    await editor.openFile("a.txt");
    await editor.typeInFile("typed ");
    await editor.keys(editor.text, "Control+S");
    await run;
    const saved = project.read("a.txt");

    await editor.choose(editor.row(/^Run 2/), "Revert Only This Step");
    await editor.answer("Revert");
    await result(editor);
    assert.deepEqual([project.has("made.txt"), project.read("a.txt")], [false, saved]);
  });

  await editor.step(
    t,
    "an active run is named, and the person can say that it has stopped",
    async () => {
      const silence = () => new Promise(() => {});
      claude.begin("Hang", [claude.write("hung.txt", "x\n"), silence]);
      await until("the write", () => project.has("hung.txt"));
      await editor.row(/^Write hung\.txt/).waitFor();
      await editor.choose(editor.row(/^Run 3/), "Roll Back to Before This");
      await editor.answer("The Agent Has Stopped");
      await editor.answer("Roll Back");
      await result(editor);
      assert.equal(project.has("hung.txt"), false);
    },
  );
});
