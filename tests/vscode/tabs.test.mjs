// An agent's tab: it holds the session's present conversation, and only what the person typed.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { ACTIVATING_EXTENSION, ACTIVATION } from "../support/activating-extension.mjs";
import { recordedClaude } from "../support/agents/claude.mjs";
import { history } from "../support/models/anthropic.mjs";
import { openVsCode } from "../support/vscode.mjs";

const PROMPTS = ["Add the cart", "Add the tax", "Add the docs", "Add the logo"];
const DRAFT = "and half a thought";

test("agent tabs", async (t) => {
  const { sandbox, model, claude } = await recordedClaude(t);
  for (const [index, prompt] of PROMPTS.entries()) {
    await claude.prompt(prompt, [claude.write(`${index}.txt`, "x\n"), `Finished ${index + 1}.`]);
  }
  const editor = await openVsCode(sandbox, { extensions: ACTIVATING_EXTENSION });
  const tabs = editor.tab(/Claude Code/);
  const run = (number) => editor.row(new RegExp(`^Run ${number}`)).last();
  const endsAt = (number) =>
    editor.terminal(`Finished ${number}.`).filter({ hasNotText: `Finished ${number + 1}.` });
  /** Sends a prompt in the tab, and gives all the prompts that the model is then told of. */
  const send = async (prompt) => {
    model.script(prompt, [`Answered “${prompt}”.`]);
    await editor.typeInTerminal(prompt, `Answered “${prompt}”.`);
    await editor.runEnded();
    const told = JSON.stringify(history(await model.firstRequest(prompt)));
    return [...PROMPTS, ACTIVATION].filter((earlier) => told.includes(earlier));
  };

  await editor.step(t, "another extension types into shells, and not into the agent", async () => {
    await editor.command("Terminal: Create New Terminal in Editor Area");
    await editor.terminal(ACTIVATION).waitFor();
    await editor.choose(run(3), "Roll Back to Just After This");
    assert.doesNotMatch(await editor.answer("Roll Back"), /not sent/);
    await endsAt(3).waitFor();
    assert.deepEqual(await send("Go on"), PROMPTS.slice(0, 3));
  });

  await editor.step(t, "after a reload, nothing restarts the tab without asking", async () => {
    await editor.draftInTerminal(DRAFT);
    await editor.reload();
    await editor.terminal(DRAFT).waitFor();

    await editor.choose(run(2), "Roll Back to Just After This");
    assert.match(await editor.answer("Cancel"), /typed there but not sent/);
    await editor.command("Turnback: Compact Now");
    assert.match(await editor.answer("Cancel"), /typed there but not sent/);
    await editor.command("Turnback: Edit Context");
    const changed = editor.view("Edit Context").locator(".message", { hasText: /^10 messages/ });
    await editor.setTick(editor.row(/^Run 1/, "Edit Context"), false, changed);
    await editor.click(editor.sideBar.getByRole("button", { name: "Apply", exact: true }));
    assert.match(await editor.answer("Cancel"), /typed there but not sent/);
    await editor.click(editor.sideBar.getByRole("button", { name: "Cancel", exact: true }));
    await editor.terminal(DRAFT).filter({ hasNotText: ACTIVATION }).waitFor();
  });

  await editor.step(t, "a rollback replaces the tab from before the reload", async () => {
    await editor.choose(run(2), "Roll Back to Just After This");
    await editor.answer("Roll Back");
    await endsAt(2).waitFor();
    await editor.counts(tabs, 1);
    assert.deepEqual(await send("Carry on"), PROMPTS.slice(0, 2));
  });

  await editor.step(t, "a rollback on the command line reaches the tab too", async () => {
    await sandbox.turnback("rollback", "run:1", "--yes");
    await editor.terminal("Press Enter to resume").waitFor();
    await editor.keys(editor.terminalInput, "Enter");
    await endsAt(1).waitFor();
    assert.deepEqual(await send("Once more"), PROMPTS.slice(0, 1));
  });

  await editor.step(t, "a fork's tab outlives a reload, and closes with its lane", async () => {
    await editor.choose(run(2), "Fork From Here", "In a New Lane");
    await editor.type("A name for the new lane", "fork");
    await endsAt(2).waitFor();
    await editor.draftInTerminal(DRAFT);
    await editor.reload();
    await editor.terminal(DRAFT).waitFor();
    await editor.counts(tabs, 2);

    await editor.toggleView("Lanes");
    await editor.choose(editor.row(/^fork\b/, "Lanes"), "Delete Lane");
    assert.match(await editor.answer("Delete"), /tab.* closes/);
    await editor.notification("was deleted").waitFor();
    await editor.counts(tabs, 1);
    assert.equal(fs.existsSync(sandbox.home.path("shop-lanes/fork")), false);
  });
});
