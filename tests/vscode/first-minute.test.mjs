import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithClaude, recordedClaude } from "../support/agents/claude.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

test("a new user, who has installed only the extension", async (t) => {
  const { sandbox, project, claude } = await projectWithClaude(t);
  await claude.prompt("An earlier task", [claude.write("old.txt", "old\n")]);
  const settings = fs.readFileSync(claude.settings, "utf8");
  sandbox.removeProgram("turnback");
  const editor = await openVsCode(sandbox);
  /** The copy that set-up makes for the hooks. */
  const program = sandbox.home.path(".turnback/bin/turnback");
  const turnback = async (...args) =>
    JSON.parse((await sandbox.run(program, ["--json", ...args])).stdout);

  await editor.step(
    t,
    "the past session is there, and set-up names the file that it edits",
    async () => {
      await editor.row(/^Run 1.*An earlier task/).waitFor();
      await editor.statusBar.getByText("Turnback: off").waitFor();
      await editor.screenshot("welcome");
      await editor.click(editor.view("Set Up").getByRole("button", { name: "Start Recording" }));
      assert.match(await editor.answer("Cancel"), /~\/\.claude\/settings\.json/);
      assert.equal(fs.readFileSync(claude.settings, "utf8"), settings);

      await editor.click(editor.view("Set Up").getByRole("button", { name: "Start Recording" }));
      await editor.answer("Add Hooks");
      await editor.statusBar.getByText("Turnback: ready").waitFor();
      await editor.view("Set Up").waitFor({ state: "hidden" });
      // They would stop working when the extension updates and its folder goes.
      assert.doesNotMatch(fs.readFileSync(claude.settings, "utf8"), /extensions/);
    },
  );

  await editor.step(t, "the status view shows the hooks", async () => {
    await editor.toggleView("Status");
    await editor.row(/^Claude Code, The hooks are installed/, "Status").waitFor();
    await editor.screenshot("status");
  });

  await editor.step(t, "a run appears as it happens, and the selection stays", async () => {
    claude.newSession();
    const selected = editor.row(/^Write first\.txt/);
    const afterSelecting = async () => {
      await editor.statusBar.getByText("Turnback: recording").waitFor();
      await editor.click(selected);
      await editor.screenshot("live");
      return claude.shell("echo 2 > second.txt");
    };
    await claude.prompt("A live task", [claude.write("first.txt", "1\n"), afterSelecting, "Both."]);
    await editor.row(/^Both\./).waitFor();
    assert.equal(await selected.getAttribute("aria-selected"), "true");
    await editor.statusBar.getByText("Turnback: ready").waitFor();
  });

  await editor.step(t, "a checkpoint is made from the keyboard", async () => {
    await editor.chord(editor.view("Timeline").getByRole("tree"), "Control+K Alt+C");
    await editor.type("Create Checkpoint", "Before lunch");
    await editor.row(/Before lunch/).waitFor();
  });

  await editor.step(
    t,
    "after the daemon dies it reconnects, and still knows what is unsaved",
    async () => {
      await editor.openFile("second.txt");
      await editor.typeInFile("unsaved ");
      const preview = ["--json", "rollback", "run:1", "--before", "--dry-run"];
      const refused = async () => {
        const command = sandbox.start(program, preview);
        await command.exited;
        return /unsavedBuffers/.test(command.stdout + command.stderr);
      };
      await until("the server to know of the buffer", refused);
      await sandbox.kill([(await turnback("status")).pid]);
      await until("the new daemon to know of the buffer", refused);

      await editor.command("File: Revert File");
      await until("the buffer to count as clean", async () => !(await refused()));
      await claude.prompt("After the restart", [claude.write("third.txt", "3\n")]);
      await editor.row(/^Write third\.txt/).waitFor();
      assert.equal(project.read("second.txt"), "2\n");
    },
  );

  await editor.step(t, "a run is rolled back", async () => {
    await editor.choose(editor.row(/^Run 2.*After the restart/), "Roll Back to Before This");
    await editor.answer("Roll Back");
    await editor.notification("Undo This").waitFor();
    assert.deepEqual([project.has("second.txt"), project.has("third.txt")], [true, false]);
    await editor.terminal("Both.").waitFor();
  });

  await editor.step(t, "a terminal has the turnback command", async () => {
    await editor.command("Terminal: Create New Terminal in Editor Area");
    await editor.terminal("~/shop").filter({ hasNotText: "Both." }).waitFor();
    await editor.typeInTerminal("turnback demo", "The scratch project is gone");
  });

  await editor.step(t, "the status bar follows the hooks, whoever changes them", async () => {
    const withHooks = fs.readFileSync(claude.settings);
    await turnback("setup", "--remove");
    await editor.statusBar.getByText("Turnback: off").waitFor();
    fs.writeFileSync(claude.settings, withHooks);
    await editor.statusBar.getByText("Turnback: ready").waitFor();
  });

  await editor.step(t, "Stop Recording takes the hooks out", async () => {
    await editor.command("Turnback: Stop Recording");
    await editor.answer("Remove Hooks");
    await editor.statusBar.getByText("Turnback: off").waitFor();
    assert.deepEqual(JSON.parse(fs.readFileSync(claude.settings, "utf8")), JSON.parse(settings));
  });

  await editor.step(
    t,
    "hooks that outlive the extension still work, and can be removed",
    async () => {
      await editor.command("Turnback: Start Recording");
      await editor.answer("Add Hooks");
      await editor.statusBar.getByText("Turnback: ready").waitFor();
      await editor.uninstall();
      await turnback("daemon", "stop");

      claude.newSession();
      await claude.prompt("Without the editor", [
        claude.shell("echo 4 > fourth.txt", "toolu_alone"),
      ]);
      assert.equal(project.read("fourth.txt"), "4\n");
      await turnback("revert", "toolu_alone", "--yes");
      assert.equal(project.has("fourth.txt"), false);

      await turnback("setup", "--remove");
      assert.deepEqual(JSON.parse(fs.readFileSync(claude.settings, "utf8")), JSON.parse(settings));
    },
  );
});

test("nothing runs until the workspace is trusted", async (t) => {
  const { sandbox, claude } = await projectWithClaude(t);
  await claude.prompt("An earlier task");
  const editor = await openVsCode(sandbox, { askForTrust: true });
  await editor.command("Turnback: Start Recording");
  await editor.notification("Open a trusted folder first").waitFor();
  assert.equal(fs.existsSync(sandbox.turnbackHome), false);

  await editor.click(
    editor.view("Timeline").getByRole("button", { name: "Manage Workspace Trust" }),
  );
  await editor.click(editor.page.getByRole("button", { name: /^Trust\b/ }).first());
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
  await editor.notification("Undo This").waitFor();
  assert.deepEqual([project.has("shop.txt"), blog.has("blog.txt")], [true, false]);
});
