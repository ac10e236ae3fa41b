// Agents that have a panel in VS Code: its own chat, with the person editing beside it, and the
// panels of Claude Code and Codex.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithClaude } from "../support/agents/claude.mjs";
import { addCodex } from "../support/agents/codex.mjs";
import { PANEL_EXTENSIONS } from "../support/panel-extensions.mjs";
import { until } from "../support/until.mjs";
import { Chat, conversation, outline, startChatModel } from "../support/vscode-chat.mjs";
import { CHAT_DATA, openVsCode } from "../support/vscode.mjs";

const FILES = {
  "cart.txt": "one\ntwo\nthree\nfour\nfive\nsix\nseven\n",
  "tax.txt": "rate 19\n",
  "old.txt": "old\n",
};
const ID = /[\da-f]{8}-[\da-f-]{27}/;

test("agents' own panels", async (t) => {
  const { sandbox, project, claude } = await projectWithClaude(t, FILES);
  const first = project.picture();
  const model = await startChatModel(sandbox);
  sandbox.folder(`${CHAT_DATA}/User`);
  await sandbox.turnback("setup");
  const codex = await addCodex(sandbox, "direct");
  // The variables are those that their extensions start them with.
  await Promise.all([
    claude.prompt("Study", ["It is a shop."], { env: { CLAUDE_CODE_ENTRYPOINT: "claude-vscode" } }),
    codex.prompt("Count", ["Three files."], {
      env: { CODEX_INTERNAL_ORIGINATOR_OVERRIDE: "codex_vscode" },
    }),
  ]);
  const editor = await openVsCode(sandbox, { chatModel: model, extensions: PANEL_EXTENSIONS });
  const chat = new Chat(editor, project);
  await chat.open();
  const saved = (call) => editor.row(new RegExp(`^${call}.*1 file`)).waitFor();
  const firstRun = async (prompt) => {
    await editor.expand(editor.row(new RegExp(`^${prompt}, .*1 run`)));
    return editor.row(new RegExp(`^Run 1: ${prompt}`));
  };

  await editor.step(t, "the chat works while the person edits the same file", async () => {
    model.script("Tidy", [
      ["I will begin.", chat.replace("rate", "tax.txt", "19", "20")],
      async () => {
        await saved("replace_string_in_file tax.txt");
        return [
          chat.create("new", "docs/new.txt", "new\n"),
          chat.replace("last", "cart.txt", "seven", "7"),
        ];
      },
      chat.shell("remove", "rm old.txt"),
      chat.subagent("helper", "Write the logo"),
      "All tidy.",
    ]);
    model.script("Write the logo", [chat.create("logo", "logo.txt", "logo\n"), "Logo written."]);
    await chat.send("Tidy");

    // The command's hook has come, and the chat is asking whether it may run.
    await editor.row(/^run_in_terminal rm old\.txt/).waitFor();
    await saved("replace_string_in_file cart.txt");
    await editor.openFile("cart.txt");
    await editor.keys(editor.text, "Control+Home", ..."my ", "Control+s");
    await until("the save", () => project.read("cart.txt").startsWith("my "));
    await chat.allow();

    await chat.says("All tidy.").waitFor();
    await editor.runEnded();
    await saved("runSubagent Write the logo");
    await until("the subagent's save", () => project.read("logo.txt"));
    const names = ["cart.txt", "docs", "docs/new.txt", "logo.txt", "tax.txt"];
    assert.deepEqual(Object.keys(project.picture()), names);
  });

  await editor.step(t, "a rollback keeps that edit, and goes on in the chat's panel", async () => {
    await editor.choose(
      editor.row(/^replace_string_in_file tax\.txt/),
      "Roll Back to Just After This",
    );
    await editor.answer("Roll Back");
    await editor.dismiss("the conversation was rewound");
    assert.deepEqual(project.picture(), {
      ...first,
      "tax.txt": { ...first["tax.txt"], bytes: "rate 20\n" },
      "cart.txt": { ...first["cart.txt"], bytes: `my ${FILES["cart.txt"]}` },
    });
    await chat.says("All tidy.").waitFor({ state: "detached" });
    await chat.says("I will begin.").waitFor();

    model.script("More", ["Went on."]);
    await chat.send("More");
    const sent = await model.firstRequest("More");
    assert.deepEqual(outline(sent), ["Tidy", "I will begin.", "call rate", "result rate", "More"]);
    assert.deepEqual(conversation(sent).slice(0, -1), conversation(model.requests("Tidy")[1]));
    await editor.row(/^Run 2: More/).waitFor();
    await editor.runEnded();
    await editor.collapse(editor.row(/^Tidy, .*2 runs/));
  });

  await editor.step(t, "Codex and Claude Code go on in their own panels", async () => {
    await editor.choose(await firstRun("Count"), "Continue From Here in a New Session");
    const [thread] = ID.exec(await editor.dismiss("Codex panel openai-codex://route/local/"));
    assert.notEqual(thread, codex.session);
    const resumed = await codex.resume({ argv: ["codex", "resume", thread] }, "Again");
    assert.match(JSON.stringify(resumed), /Three files\./);

    await editor.choose(await firstRun("Study"), "Continue From Here in a New Session");
    const [session] = ID.exec(await editor.tab(/^Claude panel/).innerText());
    assert.notEqual(session, claude.session);
    claude.session = session;
    assert.match(fs.readFileSync(claude.transcript(), "utf8"), /It is a shop\./);
    assert.equal(await editor.terminalInput.count(), 0);
  });

  await editor.step(t, "the chat takes a conversation over, with a first prompt", async () => {
    model.script("Price it", ["Priced."]);
    await editor.choose(editor.row(/^Run 1: Study/).last(), "Continue With Another Agent");
    await editor.pick(/^VS Code Chat, with the conversation/);
    await editor.pick("Send a First Prompt");
    await editor.type("The first prompt", "Price it");
    const [asked, ...rest] = outline(await model.firstRequest("Price it"));
    assert.match(asked, /began with another coding agent.*\n\nStudy$/);
    assert.deepEqual(rest, ["It is a shop.", "Price it"]);
    await chat.says("Priced.").waitFor();
    await editor.row(/^Run 2: Price it/).waitFor();
    assert.deepEqual((await sandbox.turnback("status")).problems, []);
  });
});
