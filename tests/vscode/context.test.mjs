// Choosing, measuring and compacting what the model is given, and handing it to another agent.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithClaude } from "../support/agents/claude.mjs";
import { addCodex } from "../support/agents/codex.mjs";
import { history, SUMMARY } from "../support/models/anthropic.mjs";
import { openVsCode } from "../support/vscode.mjs";

const VIEW = "Edit Context";
const PROMPTS = ["Add the cart", "Try a cache", "Write the docs"];

test("the context of a session", async (t) => {
  const { sandbox, project, model, claude } = await projectWithClaude(t, { "spec.md": "Round.\n" });

  // A large session from long ago, whose cache has expired.
  await claude.prompt("Study the shop", [["It sells things.", { promptTokens: 150_000 }]]);
  const old = fs.readFileSync(claude.transcript(), "utf8");
  fs.writeFileSync(claude.transcript(), old.replace(/(?<="timestamp":")\d{4}/g, "2024"));
  claude.newSession();

  await sandbox.turnback("setup");
  for (const [index, prompt] of PROMPTS.entries()) {
    await claude.prompt(prompt, [claude.write(`${index}.txt`, "x\n"), `Finished ${index + 1}.`]);
  }
  const codex = await addCodex(sandbox);
  const files = project.picture();
  const editor = await openVsCode(sandbox);

  const meter = editor.statusBar.getByRole("button", { name: /^Context: / });
  const press = (name) => editor.click(editor.sideBar.getByRole("button", { name, exact: true }));
  const message = (text) => editor.view(VIEW).locator(".message", { hasText: text });
  const says = (text) => message(text).waitFor();
  const untick = (name, text) => editor.setTick(editor.row(name, VIEW), false, message(text));
  /** Sends a prompt in the tab that shows `shown`, and gives all that the model is told. */
  const send = async (shown, prompt) => {
    model.script(prompt, [`Answered “${prompt}”.`]);
    await editor.terminal(shown).waitFor();
    await editor.typeInTerminal(prompt, `Answered “${prompt}”.`);
    await editor.row(`Answered “${prompt}”.`).waitFor();
    await editor.runEnded();
    return JSON.stringify(history(await model.firstRequest(prompt)));
  };
  const promptsIn = (told) => PROMPTS.filter((prompt) => told.includes(prompt));

  await editor.step(
    t,
    "ticks are counted and kept coherent, and Cancel changes nothing",
    async () => {
      await meter.getByText("10.3k of 1M used").waitFor();
      await editor.choose(editor.row(/^Add the cart/), VIEW);
      await says(/^12 messages, about 10\.3k tokens/);
      await untick(/^Run 2/, /^8 messages/);
      await editor.expand(editor.row(/^Run 1/, VIEW));
      await untick(/^Add the cart/, /^8 messages.*Kept the prompt of Run 1/);
      await editor
        .row(/^Add the cart/, VIEW)
        .getByRole("checkbox", { checked: true })
        .waitFor();
      await editor.screenshot("edit context");

      await untick(/^Run 1/, /^4 messages/);
      await untick(/^Run 3/, /^0 messages/);
      await press("Apply");
      await editor.notification("The selection is empty").waitFor();
      await press("Cancel");
      await editor.row(/^Run 3/).waitFor();
      assert.equal(await editor.tab(/Claude Code/).count(), 0);
    },
  );

  await editor.step(
    t,
    "Apply restarts the session without the unticked run, and has a Redo",
    async () => {
      const apply = async ({ hasTab }) => {
        await editor.click(meter);
        await editor.pick(VIEW);
        await says(/^12 messages/);
        await untick(/^Run 2/, /^8 messages/);
        await press("Apply");
        if (hasTab) await editor.answer("Restart");
        await editor.row(/^Run 2.*out of context/).waitFor();
      };
      await apply({ hasTab: false });
      await editor.dismiss("The context is now 8 messages", "Undo This");
      await editor.answer("Undo This");
      await editor.terminal("Finished 2.").waitFor();
      await apply({ hasTab: true });
      await editor.terminal("Finished 2.").waitFor({ state: "hidden" });
      assert.deepEqual(promptsIn(await send("Finished 3.", "Go on")), [PROMPTS[0], PROMPTS[2]]);
    },
  );

  await editor.step(t, "a failed compaction stays readable, and Retry compacts", async () => {
    const summary = model.summary;
    model.summary = { error: "No summaries today" };
    await editor.click(meter);
    await editor.pick("Compact Now");
    await editor.answer("Restart");
    await editor.terminal(/No summaries today.*Press Enter to close/).waitFor();

    model.summary = summary;
    await editor.choose(editor.row(/failed.*No summaries today/), "Retry");
    await editor.answer("Restart");
    await editor.row(/asked for.* to .*tokens/).waitFor();
    const told = await send("Claude Code", "After the summary");
    assert.ok(told.includes(SUMMARY));
    assert.deepEqual(promptsIn(told), []);
    await editor.counts(editor.tab(/Add the cart|Claude Code/), 1);
  });

  await editor.step(t, "New Session starts another from the selection", async () => {
    await editor.command("Turnback: Edit Context");
    await untick(/^Run 1/, "Dropped a compaction");
    await press("New Session");
    await editor.tab(/Claude Code/).waitFor();
    assert.deepEqual(promptsIn(await send("Finished 3.", "Start over")), [PROMPTS[2]]);
    assert.equal((await sandbox.turnback("sessions")).total, 3);
  });

  await editor.step(t, "a large idle session is compacted first, if the person wants", async () => {
    await editor.press("Timeline", "Collapse All");
    await editor.expand(editor.row(/^Study the shop/));
    await editor.choose(editor.row(/^Run 1: Study/), "Continue From Here in a New Session");
    assert.match(await editor.answer("Compact First"), /150k tokens/);
    await editor.row(/asked for.*150k to /).waitFor();
    const told = await send("Claude Code", "What is for sale?");
    await editor.row(/^What is for sale.*continued/).waitFor();
    assert.ok(told.includes(SUMMARY) && !told.includes("Study the shop"));
  });

  await editor.step(t, "Codex takes over, with a file", async () => {
    codex.model.script("Follow the spec", ["Codex is on it."]);
    await editor.choose(editor.row(/^Run 1: Study/).last(), "Continue With Another Agent");
    await editor.pick(/^Codex, with the conversation/);
    await editor.pick("Attach a File");
    await editor.chooseFile("Attach a File", project.path("spec.md"));
    await editor.type("The first prompt", "Follow the spec");
    const told = JSON.stringify(await codex.model.firstRequest("Follow the spec"));
    assert.match(told, /Study the shop.*It sells things\..*Follow the spec.*spec\.md/);
    await editor.terminal("Codex is on it.").waitFor();
  });

  await editor.step(t, "a fresh session starts from a brief", async () => {
    await editor.choose(editor.row(/^Run 1: Study/).last(), "Continue With Another Agent");
    await editor.pick(/^Claude Code, a fresh session/);
    await editor.pick("Start Now");
    const told = await send(/Claude Code.*Study the shop/, "Carry on");
    assert.match(told, /"text":"[^"]*Study the shop[^"]*It sells things/);
  });

  assert.deepEqual(project.picture(), files);
});
