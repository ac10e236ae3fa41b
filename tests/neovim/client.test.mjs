// Neovim's own LSP client, set up by the example that docs/protocol.md links and by nothing else.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { recordedClaude } from "../support/agents/claude.mjs";
import { tool } from "../support/tools.mjs";
import { until } from "../support/until.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

const CART = "one\ntwo\nthree\nfour\nfive\nsix\n";
const SHOUTED = CART.replace("one", "ONE");
const RUN = "Run 1: Shout the first line";
const mine = (text) => text.replace("six", "mine");

async function neovim(sandbox) {
  // Neovim may complain if it has to make the folder for its log.
  sandbox.folder("home/.local/state/nvim");
  const nvim = tool("nvim/bin/nvim");
  const socket = `${sandbox.root}/nvim.socket`;
  const scripts = ["-u", here("../../docs/examples/neovim.lua"), "-S", here("person.lua")];
  sandbox.start(nvim, ["--headless", "-n", "--listen", socket, ...scripts]);
  const evaluate = async (expression) => {
    const remote = ["--headless", "--server", socket, "--remote-expr", expression];
    return (await sandbox.run(nvim, remote)).stdout;
  };
  await until("Neovim", async () => (await evaluate("v:vim_did_enter").catch(() => "")) === "1");
  const clients = async () => Number(await evaluate("luaeval('#vim.lsp.get_clients()')"));
  return {
    act: async (command, ...answers) =>
      JSON.parse(await evaluate(`v:lua.act('${command}', ${JSON.stringify(answers)})`)),
    hasClients: (count) => until(`${count} clients`, async () => (await clients()) === count),
  };
}

async function afterOneRun(t) {
  const world = await recordedClaude(t, { "cart.txt": CART });
  const { sandbox, claude } = world;
  await claude.prompt("Shout the first line", [
    claude.read("cart.txt"),
    claude.edit("cart.txt", "one", "ONE"),
    claude.write("new.txt", "new\n"),
  ]);
  return { ...world, ...(await neovim(sandbox)) };
}

test("a rollback waits for an unsaved buffer, and keeps it once it is saved", async (t) => {
  const { sandbox, project, act } = await afterOneRun(t);
  const { labels } = (await act("Turnback")).lists[0];
  assert.deepEqual(
    labels.slice(0, 5).map((label) => label.trim()),
    [RUN, "Shout the first line", "Read cart.txt", "Edit cart.txt", "Write new.txt"],
  );

  await act("edit cart.txt | %substitute/six/mine/");
  const waiting = await act("Turnback", RUN, "Roll Back");
  assert.deepEqual(waiting.notices, [`Save first: ${project.path("cart.txt")}`]);
  assert.deepEqual([project.read("cart.txt"), project.has("new.txt")], [SHOUTED, true]);

  await act("write");
  const done = await act("Turnback", RUN, "Roll Back");
  assert.match(done.notices[0], /^1 file restored, 1 deleted/);
  assert.deepEqual([project.read("cart.txt"), project.has("new.txt")], [mine(CART), false]);
  assert.equal(done.buffer, mine(CART));

  // Neovim's reload of the file is no edit, or this would be refused.
  await sandbox.turnback("redo", "--yes");
  assert.equal((await act("checktime")).buffer, mine(SHOUTED));
});

test("a save during the agent's command is the person's", async (t) => {
  const { sandbox, project, claude } = await recordedClaude(t, { "cart.txt": CART });
  const { act, hasClients } = await neovim(sandbox);
  await act("edit cart.txt");
  await hasClients(1);
  await sandbox.run("mkfifo", [sandbox.home.path("go")]);
  const run = claude.prompt("Build", [claude.shell("echo built > out.txt; cat ~/go")]);
  await until("the command", () => project.has("out.txt"));

  // An answer to `:Turnback` shows that what was sent before it has arrived.
  for (const command of ["%substitute/six/mine/", "Turnback", "write", "Turnback"]) {
    await act(command);
  }
  await fs.promises.writeFile(sandbox.home.path("go"), "");
  await run;

  await act("Turnback", "Run 1", "Roll Back");
  assert.deepEqual([project.read("cart.txt"), project.has("out.txt")], [mine(CART), false]);
});

test("a new daemon hears of the unsaved buffer", async (t) => {
  const { sandbox, project, act, hasClients } = await afterOneRun(t);
  await act("edit cart.txt | %substitute/six/mine/");
  await hasClients(1);
  await sandbox.turnback("daemon", "stop");
  await hasClients(0);

  const { notices } = await act("Turnback", RUN, "Roll Back");
  assert.deepEqual(notices, [`Save first: ${project.path("cart.txt")}`]);
});
