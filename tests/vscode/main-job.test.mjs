import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { assertResumed, historyThrough } from "../support/agents/claude.mjs";
import { PROMPTS, REPLIES, threeRuns } from "../support/shop.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("record Claude Code, roll back by right-click, and continue in a new tab", async (t) => {
  const { sandbox, project, model, claude, pictures } = await threeRuns(t);
  const transcript = fs.readFileSync(claude.transcript());
  const original = model.requests(PROMPTS[2]).at(-1);

  // The person then edits a file that the agent changed in two runs, and adds one.
  const byHand = (text) => text.replace("items.length === 0", "!items.length");
  project.write({ "src/cart.js": byHand(project.read("src/cart.js")), "notes.txt": "mine\n" });
  const { "notes.txt": notes } = project.picture();

  // VS Code shows the runs, the subagent's calls inside it, and files under a call.
  const editor = await openVsCode(sandbox);
  for (const [index, prompt] of PROMPTS.entries()) {
    await editor.row(new RegExp(`^Run ${index + 1}\\b.*${prompt}`)).waitFor();
  }
  await editor.expand(editor.row(/^Agent Write the cart tests/));
  await editor.expand(editor.row(/^Bash sed -i/));
  await editor.row(/^src\/rates\.js, modified/).waitFor();
  await editor.collapse(editor.row(/^Run 3/));

  // Rollback to the end of the first run.
  await editor.expand(editor.row(/^Run 1/));
  await editor.choose(editor.row(REPLIES[0]), "Roll Back to Just After This");
  assert.match(await editor.answer("Roll Back"), /src\/cart\.js/);
  await editor.notification("Undo This").waitFor();
  const cart = pictures[1]["src/cart.js"];
  assert.deepEqual(project.picture(), {
    ...pictures[1],
    "src/cart.js": { ...cart, bytes: byHand(cart.bytes) },
    "notes.txt": notes,
  });
  await editor.terminal(REPLIES[0]).waitFor();
  await editor.row(/^Run 3.*rolled back/).waitFor();

  // Continue from a checkpoint of the second run, which that tab's conversation does not hold.
  await editor.collapse(editor.row(/^Run 1/));
  await editor.expand(editor.row(/^Run 2/));
  await editor.row(new RegExp(`^${REPLIES[1]}.*(rolled back|not in the conversation)`)).waitFor();
  await editor.choose(editor.row(REPLIES[1]), "Continue From Here in a New Session");
  await editor.terminal(REPLIES[1]).waitFor();
  await editor.counts(editor.tab(/Claude Code/), 2);

  const prompt = "Add a code for the autumn sale";
  model.script(prompt, ["AUTUMN takes off a fifth."]);
  await editor.typeInTerminal(prompt, "AUTUMN takes off a fifth.");
  assertResumed(await model.firstRequest(prompt), historyThrough(original, REPLIES[1]), prompt);

  // The new session is recorded in turn, and the first one's transcript was only ever read.
  await editor.row("AUTUMN takes off a fifth.").waitFor();
  assert.deepEqual(fs.readFileSync(claude.transcript()), transcript);
  assert.deepEqual((await sandbox.turnback("status")).problems, []);
});
