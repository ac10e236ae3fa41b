import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithClaude, recordedClaude } from "../support/agents/claude.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("a new user sees past sessions, starts recording, and watches a run", async (t) => {
  const { sandbox, project, claude } = await projectWithClaude(t);
  await claude.prompt("An earlier task", [claude.write("old.txt", "old\n")]);
  const settings = fs.readFileSync(claude.settings, "utf8");
  const editor = await openVsCode(sandbox);

  await t.test("the past session is there, and set-up names the file that it edits", async () => {
    await editor.row(/^Run 1.*An earlier task/).waitFor();
    await editor.statusBar.getByText("Turnback: off").waitFor();
    await editor.screenshot("welcome");
    await editor.view("Set Up").getByRole("button", { name: "Start Recording" }).click();
    assert.match(await editor.answer("Cancel"), /~\/\.claude\/settings\.json/);
    assert.equal(fs.readFileSync(claude.settings, "utf8"), settings);

    await editor.view("Set Up").getByRole("button", { name: "Start Recording" }).click();
    await editor.answer("Add Hooks");
    await editor.statusBar.getByText("Turnback: ready").waitFor();
    await editor.view("Set Up").waitFor({ state: "hidden" });
    // They would stop working when the extension updates and its folder goes.
    assert.doesNotMatch(fs.readFileSync(claude.settings, "utf8"), /extensions/);
  });

  await t.test("the status view shows the hooks", async () => {
    await editor.view("Status").locator(".pane-header").click();
    await editor.row(/^Claude Code, The hooks are installed/, "Status").waitFor();
    await editor.screenshot("status");
  });

  await t.test("a run appears as it happens, and the selection stays", async () => {
    claude.newSession();
    const selected = editor.row(/^Write first\.txt/);
    const afterSelecting = async () => {
      await editor.statusBar.getByText("Turnback: recording").waitFor();
      await selected.click();
      await editor.screenshot("live");
      return claude.shell("echo 2 > second.txt");
    };
    await claude.prompt("A live task", [claude.write("first.txt", "1\n"), afterSelecting, "Both."]);
    await editor.row(/^Both\./).waitFor();
    assert.equal(await selected.getAttribute("aria-selected"), "true");
    await editor.statusBar.getByText("Turnback: ready").waitFor();
  });

  await t.test("a checkpoint is made from the keyboard", async () => {
    await editor.page.keyboard.press("Control+K");
    await editor.page.keyboard.press("Alt+C");
    await editor.page.getByPlaceholder("A name to find it by").fill("Before lunch");
    await editor.page.keyboard.press("Enter");
    await editor.row(/Before lunch/).waitFor();
  });

  await t.test("after the daemon dies it reconnects, and still knows what is unsaved", async () => {
    await editor.openFile("second.txt");
    await editor.page.keyboard.type("unsaved ");
    const preview = ["--json", "rollback", "run:1", "--before", "--dry-run"];
    const refused = async () => {
      const command = sandbox.start("turnback", preview);
      await command.exited;
      return /unsavedBuffers/.test(command.stdout + command.stderr);
    };
    await until("the server to know of the buffer", refused);
    await sandbox.kill([(await sandbox.turnback("status")).pid]);
    await until("the new daemon to know of the buffer", refused);

    await editor.command("File: Revert File");
    await until("the buffer to count as clean", async () => !(await refused()));
    await claude.prompt("After the restart", [claude.write("third.txt", "3\n")]);
    await editor.row(/^Write third\.txt/).waitFor();
    assert.equal(project.read("second.txt"), "2\n");
  });

  await t.test("Stop Recording takes the hooks out", async () => {
    await editor.command("Turnback: Stop Recording");
    await editor.answer("Remove Hooks");
    await editor.statusBar.getByText("Turnback: off").waitFor();
    assert.deepEqual(JSON.parse(fs.readFileSync(claude.settings, "utf8")), JSON.parse(settings));
  });
});

test("nothing runs until the workspace is trusted", async (t) => {
  const { sandbox, claude } = await projectWithClaude(t);
  await claude.prompt("An earlier task");
  const editor = await openVsCode(sandbox, { askForTrust: true });
  await editor.command("Turnback: Start Recording");
  await editor.notification("Open a trusted folder first").waitFor();
  assert.equal(fs.existsSync(sandbox.turnbackHome), false);

  await editor.view("Timeline").getByRole("button", { name: "Manage Workspace Trust" }).click();
  await editor.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await editor.row(/^Run 1.*An earlier task/).waitFor();
});

test("each folder of a workspace has its own sessions and its own rollback", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t);
  const blog = sandbox.folder("home/blog");
  await claude.prompt("Work on the shop", [claude.shell("touch shop.txt")]);
  claude.newSession();
  await claude.prompt("Work on the blog", [claude.shell("touch blog.txt")], { cwd: blog.root });
  const folders = [{ path: "shop" }, { path: "blog" }];
  sandbox.home.write({ "both.code-workspace": JSON.stringify({ folders }) });

  const editor = await openVsCode(sandbox, { workspace: sandbox.home.path("both.code-workspace") });
  await editor.row(/^Bash touch shop\.txt/).waitFor();
  await editor.choose(editor.row(/^Bash touch blog\.txt/), "Revert Only This Step");
  await editor.answer("Revert");
  await editor.notification("Redo").waitFor();
  assert.deepEqual([project.has("shop.txt"), blog.has("blog.txt")], [true, false]);
});
