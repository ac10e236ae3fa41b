// An action changes what was chosen, in the folder that is open.

import assert from "node:assert/strict";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("in a window on a lane", async (t) => {
  const files = { "rate.txt": "20\n", "old/a.txt": "a\n", "old/b.txt": "b\n", "lib/c.txt": "c\n" };
  const { sandbox, project, claude } = await recordedClaude(t, files);
  await claude.prompt("Add the cart", [claude.write("cart.txt", "cart\n")]);
  await sandbox.turnback("lane", "new", "side");
  const lane = sandbox.folder("home/shop-lanes/side");
  const main = project.picture();
  claude.newSession();
  const steps = [
    "echo 1 > one.txt",
    "echo 2 > two.txt",
    "rm -r old; echo 25 > rate.txt; mv lib src",
  ];
  const calls = steps.map((command, index) => claude.shell(command, `toolu_${index}`));
  await claude.prompt("Work in the lane", calls, { cwd: lane.root });
  const editor = await openVsCode(sandbox, { folder: lane.root });

  const revert = async (row) => {
    await editor.choose(editor.row(row), "Revert Only This Step");
    await editor.answer("Revert");
  };
  const both = () => [lane.has("one.txt"), lane.has("two.txt")];

  await editor.step(t, "Undo This on an older notification or row is about that step", async () => {
    await revert(/^Bash echo 1/);
    await editor.notification("Undo This").waitFor();
    await sandbox.turnback("-C", lane.root, "revert", "toolu_1", "--yes");
    await editor.dismiss(/restored|deleted/, "Undo This");
    assert.match(await editor.answer("Undo This"), /one\.txt/);
    await editor.dismiss(/restored|deleted/);
    assert.deepEqual(both(), [true, false]);

    await revert(/^Bash echo 1/);
    await editor.dismiss(/restored|deleted/);
    await editor.choose(editor.row(/^Revert Bash echo 2/), "Undo This");
    await editor.answer("Undo This");
    await editor.dismiss(/restored|deleted/);
    assert.deepEqual(both(), [false, true]);
  });

  await editor.step(t, "each tick in Review stands for its own file", async () => {
    lane.write({ "rate.txt": "30\n" });
    const row = (name) => editor.sideBar.getByRole("treeitem", { name });
    const says = (text) => editor.sideBar.getByText(text);
    await editor.choose(editor.row(/^Bash rm -r old/), "Revert Only This Step");
    assert.match(await editor.answer("Review Files…"), /• src\/ → lib\/ \(is moved\)/);
    await editor.setTick(row(/^src\/ → lib\//), false, says("2 files to restore"));
    assert.equal(await row(/c\.txt/).count(), 0);
    await editor.choose(row(/^rate\.txt/), "Overwrite");
    await says("3 files to restore").waitFor();
    await editor.setTick(row(/^rate\.txt/), false, says("2 files to restore"));
    await editor.setTick(row(/^rate\.txt/), true, says("3 files to restore"));
    await editor.setTick(row(/^old\/?,/), false, says("1 file to restore"));
    await editor.setTick(row(/^old\/a\.txt/), true, says("2 files to restore"));
    await editor.click(editor.sideBar.getByRole("button", { name: "Apply" }));
    await editor.dismiss("2 files restored");
    assert.equal(lane.read("rate.txt"), "20\n");
    assert.deepEqual([lane.has("old/a.txt"), lane.has("old/b.txt")], [true, false]);
    assert.deepEqual([lane.has("src/c.txt"), lane.has("lib")], [true, false]);
  });

  await editor.step(t, "the hover of an inherited line reverts it in the lane", async () => {
    await editor.openFile("cart.txt");
    await editor.blameLine("Write cart.txt");
    await editor.followLink("Revert This Step");
    await editor.answer("Revert");
    await editor.dismiss("Undo This");
    assert.equal(lane.has("cart.txt"), false);
    assert.deepEqual(project.picture(), main);
  });
});
