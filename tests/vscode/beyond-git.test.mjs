import assert from "node:assert/strict";
import test from "node:test";
import { havocByClaude } from "../support/havoc.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("one right-click brings back ignored files, a dropped table and a branch", async (t) => {
  const { sandbox, project, look, before, after } = await havocByClaude(t);
  project.write({ "node_modules/tea/index.js": "" });
  await sandbox.turnback("checkpoint");
  const editor = await openVsCode(sandbox);
  await editor.row(/^Bash git reset.*moved main from/).waitFor();

  await editor.choose(editor.row(/^Run 1\b/), "Roll Back to Before This");
  const preview = await editor.answer("Roll Back");
  for (const row of [/dev\.db/, /uploads\/cat\.jpg/, /main goes back from \w+ to \w+/]) {
    assert.match(preview, row);
  }
  await editor.dismiss(/ restored/, "Undo This");
  assert.deepEqual(await look(), before);

  await editor.answer("Undo This");
  await editor.dismiss(/ restored/);
  assert.deepEqual(await look(), after);

  // A database that has been written to since has no lines to merge.
  project.write({ "dev.db": "\0newer" });
  await editor.choose(editor.row(/^Run 1\b/), "Roll Back to Before This");
  await editor.answer("Overwrite Conflicts…");
  assert.match(await editor.answer("Roll Back"), /dev\.db \(.*overwritten/);
  await editor.dismiss(/ restored/);
  assert.deepEqual(await look(), before);

  await editor.toggleView("Timeline");
  await editor.toggleView("Status");
  await editor.row(/^Protected, .* the repository/, "Status").waitFor();
  await editor.row(/^Not protected: node_modules, a cache/, "Status").waitFor();
});
