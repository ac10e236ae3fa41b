// Interactive Claude Code with a person beside it, who types a message and saves in vim during its test run.

import assert from "node:assert/strict";
import { recordedClaude } from "./agents/claude.mjs";
import { Gate } from "./gate.mjs";
import { TerminalEditor } from "./terminal-editor.mjs";
import { timeline } from "./timeline.mjs";

export const TYPED = "and delete the rates";

/** Run 1 edits the cart and runs the tests. Run 2, which the typed message begins, deletes a file. */
export async function workBesideClaude(t) {
  const world = await recordedClaude(t, {
    "package.json": JSON.stringify({ scripts: { test: "jest" } }),
    "cart.js": "const items = [];\n\nconst tax = 1;\n",
    "rates.js": "const rate = 2;\n",
  });
  const { sandbox, project, claude } = world;
  const gate = new Gate(sandbox);
  sandbox.addProgram("jest", gate.program);
  const terminal = await claude.open("Raise the tax", [
    claude.read("cart.js"),
    claude.edit("cart.js", "tax = 1", "tax = 5"),
    claude.shell("npm test 2>&1 | tail -8"),
    claude.shell("rm rates.js"),
    "Raised and deleted.",
  ]);
  await gate.reached();
  const vim = await TerminalEditor.open(sandbox, "vim", "cart.js");
  await vim.addLine("mine();");
  await claude.typeAhead(terminal, TYPED);
  gate.open();
  await timeline(sandbox, ({ session, runs }) => !session.active && runs.length === 2);
  assert.equal(project.has("rates.js"), false);

  /** The files are as before that run, but for the person's line. Vim is still open. */
  function expectRolledBack(run) {
    const tax = run === 1 ? 1 : 5;
    assert.equal(project.read("cart.js"), `mine();\nconst items = [];\n\nconst tax = ${tax};\n`);
    assert.equal(project.read("rates.js"), "const rate = 2;\n");
    assert.equal(project.has(".cart.js.swp"), true);
  }
  return { ...world, terminal, expectRolledBack };
}
