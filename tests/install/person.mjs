// A person who has five agents and no Turnback, and what they do after installing it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { assertResumed, historyThrough, projectWithClaude } from "../support/agents/claude.mjs";
import { addCodex } from "../support/agents/codex.mjs";
import { Gemini } from "../support/agents/gemini.mjs";
import { addOpenCode } from "../support/agents/opencode.mjs";
import { Pi } from "../support/agents/pi.mjs";
import { GeminiModel } from "../support/models/gemini.mjs";
import { tool } from "../support/tools.mjs";
import { follow, shell } from "./page.mjs";

const AGENT_FOLDERS = [".claude", ".codex", ".gemini", ".config/opencode", ".pi"];

/** `program` is where, below the home folder, Turnback is about to be installed. */
export async function newcomer(t, program) {
  const { sandbox, project, claude } = await projectWithClaude(t, { "notes.txt": "only copy\n" });
  const link = `${sandbox.root}/bin/turnback`;
  const useProgram = (file) => (fs.rmSync(link), sandbox.addProgram("turnback", file));
  useProgram(sandbox.home.path(program));
  // The sandbox needs one at its end, to stop the daemon.
  sandbox.defer(() => useProgram(tool("turnback")));

  const gemini = new Gemini(sandbox, await GeminiModel.start(sandbox));
  // Pi brings the same Node.
  fs.rmSync(`${sandbox.root}/bin/node`);
  const [codex, opencode] = [await addCodex(sandbox), await addOpenCode(sandbox)];
  const agents = { claude, codex, gemini, opencode, pi: await Pi.start(sandbox) };
  return { sandbox, project, agents };
}

/** Every file in the agents' folders, with its text. */
export function agentFiles({ sandbox }) {
  const entries = AGENT_FOLDERS.flatMap((folder) => Object.entries(sandbox.home.picture(folder)));
  return Object.fromEntries(entries.filter(([, { bytes }]) => bytes !== undefined));
}

export async function assertCompletes({ sandbox }) {
  const offered = async (typed) => {
    const script = `source ~/.local/share/bash-completion/completions/turnback
      COMP_WORDS=(${typed
        .split(" ")
        .map((word) => `'${word}'`)
        .join(" ")})
      COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      [[ $(complete -p turnback) =~ -F\\ ([^ ]+) ]]
      "\${BASH_REMATCH[1]}" turnback "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"
      echo "\${COMPREPLY[@]}"`;
    return (await sandbox.run("bash", ["--norc", "-c", script])).stdout.trim();
  };
  assert.equal(await offered("turnback roll"), "rollback");
  assert.equal(await offered("turnback rollback --bef"), "--before");
  assert.equal(await offered("turnback lane la"), "land");
  assert.equal(await offered("turnback daemon s"), "stop");
  assert.equal(await offered("turnback export --format h"), "html");
}

export async function assertHasManual({ sandbox }) {
  const page = async (name) => {
    const { stdout, stderr } = await shell(sandbox, `MANWIDTH=200 man --warnings ${name}`);
    assert.equal(stderr, "");
    return stdout;
  };
  assert.match(await page("turnback"), /^NAME\n +turnback - Records.*turnback-rollback\(1\)/ms);
  assert.match(await page("turnback-rollback"), /^OPTIONS\n.*^ +--before/ms);
}

export async function takeFirstSteps({ sandbox }) {
  const { stdout } = await follow(sandbox, "First steps");
  assert.match(stdout, /To record your own agent: turnback setup/);
  const { agents } = await sandbox.turnback("status");
  const found = agents.filter(({ hooks }) => hooks !== "noAgent");
  assert.deepEqual(Object.fromEntries(found.map(({ name, hooks }) => [name, hooks])), {
    claude: "installed",
    codex: "awaitingTrust",
    gemini: "installed",
    opencode: "installed",
    pi: "installed",
  });
}

/** Records two runs, rolls the second back, and continues from the first. */
export async function doMainJob({ sandbox, project, agents: { claude } }, between = () => {}) {
  await claude.prompt("Add a cart", [claude.write("cart.js", "cart\n"), "Added."]);
  const wanted = project.picture();
  await between();
  await claude.prompt("Tidy up", [claude.shell("rm notes.txt cart.js")]);
  assert.deepEqual(project.picture(), {});

  await sandbox.turnback("rollback", "run:2", "--before", "--yes");
  assert.deepEqual(project.picture(), wanted);

  const { launch } = await sandbox.turnback("continue", "run:1");
  const expected = historyThrough(claude.model.requests("Tidy up")[0], "Added.");
  assertResumed(await claude.resume(launch, "Go on"), expected, "Go on");
}

/** `before` is from `agentFiles`. Claude Code has been used since, and has kept notes of that. */
export function assertSettingsAsBefore(person, before) {
  const isSetting = (name) => name in before || !name.startsWith(".claude/");
  const now = Object.entries(agentFiles(person)).filter(([name]) => isSetting(name));
  assert.deepEqual(Object.fromEntries(now), before);
}

export async function assertAgentsWork({ sandbox, project, agents }) {
  for (const [name, agent] of Object.entries(agents)) {
    agent.newSession();
    await agent.prompt("Sign", [agent.shell(`echo signed > ${name}.txt`)]);
    assert.equal(project.read(`${name}.txt`), "signed\n");
    assert.doesNotMatch(JSON.stringify(agent.model.requests("Sign")), /bin\/turnback/);
  }
  assert.equal(fs.existsSync(sandbox.turnbackHome), false);
}

export async function uninstall({ sandbox }, removeProgram = () => {}) {
  await follow(sandbox, "Uninstalling");
  await removeProgram();
  await follow(sandbox, "Its other files");
  await follow(sandbox, "The history");
  const isTurnbacks = (name) => /(^|\/)[._]?turnback[^/]*$/.test(name);
  assert.deepEqual(fs.readdirSync(sandbox.home.root, { recursive: true }).filter(isTurnbacks), []);
}
