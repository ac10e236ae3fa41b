// The person edits in a real terminal editor, with its own defaults, while a command of the agent runs.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { recordedClaude } from "../../support/agents/claude.mjs";
import { TYPED, workBesideClaude } from "../../support/beside-claude.mjs";
import { EDITORS, TerminalEditor } from "../../support/terminal-editor.mjs";
import { Gate } from "../../support/gate.mjs";

const FILES = {
  "a.js": "old\n",
  "generated.js": "old\n",
  "notes.md": "first\n",
  "package.json": JSON.stringify({ scripts: { test: "gate", build: "tsc" } }),
  "generate.sh": "gate\necho new > generated.js\n",
};

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];

const COMMANDS = {
  "a test run": { command: "npm test 2>&1 | tail -8", author: "person", code: 0 },
  "a build": { command: "npm run build", author: "person", code: 0 },
  // Nobody can tell that the script did not write the file too.
  "an opaque script": { command: "sh generate.sh", author: "uncertain", code: 3 },
};

async function session(t) {
  const world = await recordedClaude(t, FILES);
  const gate = new Gate(world.sandbox);
  world.sandbox.addProgram("tsc", gate.program);
  return { ...world, gate };
}

function rollBack(sandbox, code) {
  return sandbox.run("turnback", ["rollback", "run:1", "--before", "--yes"], { code });
}

for (const name of Object.keys(EDITORS)) {
  for (const [what, { command, author, code }] of Object.entries(COMMANDS)) {
    test(`what ${name} saves during ${what} stays`, async (t) => {
      const { sandbox, project, claude, gate } = await session(t);
      const editor = await TerminalEditor.open(sandbox, name, "notes.md");
      const steps = [claude.read("a.js"), claude.edit("a.js", "old", "new"), claude.shell(command)];
      const run = claude.prompt("Work", steps);
      await gate.reached();
      await editor.addLine("mine");
      await editor.quit();
      await sandbox.run("git", [...IDENTITY, "commit", "-qm", "Take notes", "notes.md"]);
      gate.open();
      await run;

      const blame = await sandbox.turnback("blame", "notes.md");
      assert.equal(blame.authors[blame.lines[0].author].kind, author);
      await rollBack(sandbox, code);
      assert.deepEqual(
        ["a.js", "generated.js", "notes.md"].map((file) => project.read(file)),
        ["old\n", "old\n", "mine\nfirst\n"],
      );
      assert.deepEqual(fs.readdirSync(project.root).sort(), [".git", ...Object.keys(FILES)].sort());
    });
  }

  test(`a script's change of a file that ${name} merely has open goes back`, async (t) => {
    const { sandbox, project, claude, gate } = await session(t);
    await TerminalEditor.open(sandbox, name, "generated.js");
    gate.open();
    await claude.prompt("Work", [claude.shell("sh generate.sh")]);

    assert.equal(project.read("generated.js"), "new\n");
    await rollBack(sandbox, 0);
    assert.equal(project.read("generated.js"), "old\n");
  });
}

for (const count of [0, 1, 5]) {
  test(`a copy that vim saves just as a script makes ${count} files stays`, async (t) => {
    const { sandbox, project, claude, gate } = await session(t);
    const made = new Gate(sandbox);
    const script = `gate\nfor n in $(seq ${count}); do echo $n > made-$n; done\n${made.command}\n`;
    project.write({ "make.sh": script });
    const vim = await TerminalEditor.open(sandbox, "vim", "notes.md");
    const run = claude.prompt("Work", [claude.shell("sh make.sh")]);
    await gate.reached();
    // While the daemon is paused, so that one snapshot finds all the files.
    const { pid } = await sandbox.turnback("status");
    process.kill(pid, "SIGSTOP");
    try {
      vim.terminal.press(":w copy.md\r");
      await vim.terminal.shows("written");
      gate.open();
      await made.reached();
    } finally {
      process.kill(pid, "SIGCONT");
    }
    made.open();
    await run;

    await rollBack(sandbox, 3);
    assert.equal(project.read("copy.md"), "first\n");
    assert.equal(project.has("made-5"), false);
  });
}

test("a file that a command names and makes while the person works in vim goes back", async (t) => {
  const { sandbox, project, claude, gate } = await session(t);
  const vim = await TerminalEditor.open(sandbox, "vim", "notes.md");
  const run = claude.prompt("Work", [claude.shell("gate; echo built > out.txt")]);
  await gate.reached();
  await vim.addLine("mine");
  gate.open();
  await run;

  await rollBack(sandbox, 3);
  assert.deepEqual([project.has("out.txt"), project.read("notes.md")], [false, "mine\nfirst\n"]);
});

test("a session with a message typed in mid-run and a vim edit in its test run is rolled back", async (t) => {
  const { sandbox, claude, terminal, expectRolledBack } = await workBesideClaude(t);
  await terminal.close();

  const second = await sandbox.turnback("rollback", "run:2", "--before", "--yes");
  expectRolledBack(2);
  const request = await claude.resume(second.launch, "Go on");
  assert.doesNotMatch(JSON.stringify(request), new RegExp(TYPED));

  await sandbox.turnback("rollback", "run:1", "--before", "--yes");
  expectRolledBack(1);
});
