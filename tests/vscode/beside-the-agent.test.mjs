import assert from "node:assert/strict";
import test from "node:test";
import { TYPED, workBesideClaude } from "../support/beside-claude.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("a session with a message typed in mid-run and a vim edit in its test run is rolled back", async (t) => {
  const { sandbox, model, expectRolledBack } = await workBesideClaude(t);
  const editor = await openVsCode(sandbox);

  await editor.choose(editor.row(new RegExp(`^Run 2\\b.*${TYPED}`)), "Roll Back to Before This");
  assert.match(await editor.answer("Roll Back"), /rates\.js/);
  await editor.notification("1 file restored, the conversation").waitFor();
  expectRolledBack(2);

  // The tab that opens has the conversation without the typed message.
  await editor.terminal("Raise the tax").waitFor();
  model.script("Go on", ["Nothing is deleted."]);
  await editor.typeInTerminal("Go on", "Nothing is deleted.");
  assert.doesNotMatch(JSON.stringify(await model.firstRequest("Go on")), new RegExp(TYPED));

  await editor.runEnded();
  await editor.clearNotifications();
  await editor.choose(editor.row(/^Run 1\b/), "Roll Back to Before This");
  assert.match(await editor.answer("Roll Back"), /cart\.js \(other edits in it stay\)/);
  await editor.notification("1 file restored, the conversation").waitFor();
  expectRolledBack(1);
});
