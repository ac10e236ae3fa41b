// Trying another direction in a lane, and what goes by commits and steps.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { history } from "../support/models/anthropic.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

const SUBMENU = "In a New Lane";
const NAME = "A name for the new lane";

test("lanes, commits and bisect", async (t) => {
  const files = { "rate.txt": "20\n", ".gitignore": "build/\n" };
  const { sandbox, project, model, claude } = await recordedClaude(t, files);
  const git = async (...args) => (await sandbox.run("git", args)).stdout.trim();
  await git("config", "user.name", "Test");
  await git("config", "user.email", "test@example.invalid");
  await claude.prompt("Add the cart", [
    claude.write("cart.txt", "cart\n"),
    claude.shell("git add -A && git commit -qm 'Add a cart'"),
    "The cart is in.",
  ]);
  await claude.prompt("Change the rate", [
    claude.write("notes.txt", "notes\n"),
    claude.shell("echo broken > rate.txt"),
    "The rate is changed.",
  ]);
  const setUp = "mkdir build && echo ready > build/deps";
  const config = `[projects."${project.root}"]\nlane-setup = "${setUp}"\n`;
  fs.writeFileSync(`${sandbox.turnbackHome}/config.toml`, config);
  const before = project.picture();

  const editor = await openVsCode(sandbox);
  const lane = (name) => editor.row(new RegExp(`^${name}\\b`), "Lanes");
  const path = (name) => sandbox.home.path(`shop-lanes/${name}`);
  const read = (name) => fs.existsSync(path(name)) && fs.readFileSync(path(name), "utf8");
  // A fork lists its source's runs too, and comes above it.
  const run = (number) => editor.row(new RegExp(`^Run ${number}`)).last();

  await editor.step(t, "bisect names the step, and its result stays", async () => {
    await editor.choose(editor.row(/^Add the cart/), "Find the Step That Broke a Command");
    await editor.type("A shell command", "grep -q 20 rate.txt");
    await editor.terminal(/echo broken.*Change the rate.*\+broken.*Press Enter to close/).waitFor();
    await editor.screenshot("bisect");
    assert.deepEqual(project.picture(), before);
  });

  await editor.step(
    t,
    "Steps lists the calls since the commit, which has a row and a lane",
    async () => {
      await editor.toggleView("Steps");
      await editor.click(editor.row(/^Bash echo broken/, "Steps"));
      await editor.line("broken").waitFor();
      await editor.counts(editor.row(/./, "Steps"), 3);
      await editor.screenshot("steps");
      await editor.toggleView("Steps");

      await editor.expand(run(1));
      const commit = editor.row(/^Add a cart.* on main/);
      await editor.click(commit);
      await editor.line(`Commit ${await git("rev-parse", "HEAD")}`).waitFor();
      await editor.line("Write cart.txt").waitFor();
      await editor.choose(commit, "Create Lane From This Commit", SUBMENU);
      await editor.type(NAME, "clean");
      await until("the lane's set-up", () => read("clean/build/deps") === "ready\n");
      assert.deepEqual([read("clean/cart.txt"), read("clean/rate.txt")], ["cart\n", "20\n"]);
      await editor.collapse(run(1));
      await editor.collapse(run(2));
    },
  );

  await editor.step(
    t,
    "a fork has that point's files and conversation, and opens in a window",
    async () => {
      await editor.choose(run(2), "Fork From Here", SUBMENU);
      await editor.type(NAME, "fork");
      const opened = editor.page.waitForEvent("popup");
      await editor.dismiss("The lane fork", "Open in New Window");
      const window = await opened;
      assert.equal(new URL(window.url()).searchParams.get("folder"), path("fork"));
      await window.close();
      await editor.terminal("The rate is changed.").waitFor();
      assert.deepEqual([read("fork/rate.txt"), read("fork/build/deps")], ["broken\n", "ready\n"]);
    },
  );

  await editor.step(t, "a replay sends the edited prompt in a lane of its own", async () => {
    const prompt = "Add a discount instead";
    model.script(prompt, [claude.shell("echo 10 > discount.txt"), "The discount is in."]);
    await editor.choose(run(1), "Replay From Here", SUBMENU);
    await editor.type(NAME, "retry");
    await editor.type("The branch or commit", "");
    await editor.pick("Edit the Prompt");
    assert.equal(await editor.type("The first prompt to send", prompt), "Change the rate");
    const told = JSON.stringify(history(await model.firstRequest(prompt)));
    assert.ok(told.includes("The cart is in.") && !told.includes("Change the rate"));
    await editor.terminal("The discount is in.").waitFor();
    await editor.runEnded();
    await editor.collapse(editor.row(/^\[retry\] Add a discount instead/));
    assert.deepEqual([read("retry/discount.txt"), read("retry/rate.txt")], ["10\n", "20\n"]);
    assert.deepEqual(project.picture(), before);
  });

  await editor.step(t, "a replay sends the original prompt, on another base", async () => {
    await git(
      "branch",
      "other",
      await git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Other"),
    );
    model.script("Change the rate", [claude.shell("echo 25 > rate.txt"), "It is 25 now."]);
    await editor.choose(run(1), "Replay From Here", SUBMENU);
    await editor.type(NAME, "again");
    await editor.type("The branch or commit", "other");
    await editor.pick("Re-run the Original Prompts");
    await editor.terminal("It is 25 now.").waitFor();
    await editor.runEnded();
    assert.equal(read("again/rate.txt"), "25\n");
    assert.equal(await git("rev-parse", "again"), await git("rev-parse", "other"));
  });

  await editor.step(t, "a lane is compared and landed, and that is undone", async () => {
    await editor.toggleView("Lanes");
    await editor.choose(lane("retry"), "Change Lane Colour");
    await editor.pick("Orange");
    const tint = (name) => lane(name).locator(".codicon-git-branch").getAttribute("style");
    await until("another colour", async () => (await tint("retry")) !== (await tint("fork")));
    await editor.choose(lane("retry"), "Show What Would Land");
    await editor.line("shop: 2 runs").waitFor();
    await editor.line("retry: 1 run").waitFor();
    await editor.page.locator(".multiDiffEntry", { hasText: "discount.txt" }).waitFor();
    await editor.screenshot("compare");

    await editor.choose(lane("retry"), "Land Lane");
    assert.match(await editor.answer("Land"), /discount\.txt \(is added\)/);
    await editor.notification("1 file added").waitFor();
    assert.equal(project.read("discount.txt"), "10\n");
    await editor.dismiss("1 file added", "Undo This");
    await editor.answer("Undo This");
    await editor.notification("1 file deleted").waitFor();
    assert.deepEqual(project.picture(), before);
  });

  await editor.step(
    t,
    "a lane is archived, and deleted once its losses are confirmed",
    async () => {
      await editor.choose(lane("clean"), "Archive Lane");
      await lane("clean.*archived").waitFor();
      await editor.choose(lane("clean"), "Delete Lane");
      assert.match(await editor.answer("Delete"), /Lost for good:\s+• build/);
      await lane("clean.*deleted").waitFor();
      assert.ok(!fs.existsSync(path("clean")));
      await editor.choose(lane("clean"), "Open Lane");
      await editor.notification("It has been deleted").waitFor();

      await editor.press("Lanes", "New Lane");
      await editor.type(NAME, "spike");
      await lane("spike").waitFor();
      assert.equal(read("spike/notes.txt"), "notes\n");
    },
  );

  await editor.step(
    t,
    "Revert Last Commit makes a new commit and keeps uncommitted work",
    async () => {
      await editor.toggleView("Steps");
      await editor.press("Steps", "Revert Last Commit");
      await editor.answer("Revert Commit");
      const result = editor.notification("with a new commit");
      await result.waitFor();
      assert.equal(await result.getByRole("button", { name: "Undo This" }).count(), 0);
      assert.equal(await git("log", "-1", "--format=%s"), 'Revert "Add a cart"');
      assert.equal(await git("status", "--porcelain"), "M rate.txt\n?? notes.txt");
      await editor.row(/Revert "Add a cart"/, "Steps").waitFor();
    },
  );
});
