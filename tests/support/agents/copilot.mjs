// The pinned Copilot CLI, as `copilot` in a sandbox, talking to a scripted model.

import { randomUUID } from "node:crypto";
import { AnthropicModel } from "../models/anthropic.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";

const PACKAGE = `@github/copilot-${process.platform}-${process.arch}`;

/** A committed project that holds `files`, and Copilot CLI after `turnback setup`. */
export async function recordedCopilot(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const model = await AnthropicModel.start(sandbox);
  const copilot = new Copilot(sandbox, model);
  await sandbox.turnback("setup");
  return { sandbox, project: sandbox.project, model, copilot };
}

class Copilot {
  /** The native session that the next prompt goes to. */
  session;

  constructor(sandbox, model) {
    this.sandbox = sandbox;
    this.model = model;
    sandbox.addProgram("copilot", tool(`agents/node_modules/${PACKAGE}/copilot`));
    sandbox.addVariables({
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_TYPE: "anthropic",
      COPILOT_PROVIDER_BASE_URL: model.url,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: "claude-sonnet-4.5",
      // It unpacks itself there, which is most of the time of a first start.
      COPILOT_CACHE_HOME: tool("agents") + "/unpacked",
    });
    sandbox.home.write({
      ".copilot/config.json": JSON.stringify({ trustedFolders: [sandbox.project.root] }),
    });
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = [], options = ["--allow-all-tools"]) {
    this.model.script(text, steps);
    const argv = ["copilot", ...options, ...this.#sessionArguments(), "-i", text];
    const terminal = new Terminal(this.sandbox, { argv });
    await this.model.firstRequest(text);
    return terminal;
  }

  /** One whole run, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    this.model.script(text, steps);
    const args = ["--allow-all-tools", ...this.#sessionArguments(), "-p", text];
    await this.sandbox.run("copilot", args, options);
  }

  /** Runs one prompt in a launch that Turnback returned, and gives the model's first request. */
  async resume({ argv: [program, ...args], cwd, env }, text, steps = []) {
    this.model.script(text, steps);
    await this.sandbox.run(program, [...args, "--allow-all-tools", "-p", text], { cwd, env });
    return this.model.firstRequest(text);
  }

  /** Types a shell command of the person's own into its terminal UI. */
  async type(terminal, command) {
    terminal.press("!");
    await terminal.shows("!");
    await terminal.send(command);
  }

  /** It has skills where others have commands, and leaves it to the model to load one. */
  command(skill, text) {
    const prompt = `/${skill} ${text}`;
    this.model.script(prompt, [{ tool: "skill", input: { skill } }]);
    // It would ask before it runs a program that lies outside the project.
    return this.sandbox.run("copilot", ["--allow-all-tools", "--allow-all-paths", "-p", prompt]);
  }

  /** How an editor starts it to speak ACP. */
  acp = { argv: ["copilot", "--acp"] };

  newSession() {
    this.session = undefined;
  }

  #sessionArguments() {
    if (this.session) return ["--resume", this.session];
    this.session = randomUUID();
    return ["--session-id", this.session];
  }

  transcript() {
    return this.sandbox.home.path(`.copilot/session-state/${this.session}/events.jsonl`);
  }

  // Blocks for the model's script. `id` becomes the call's native id.

  write(name, file_text, id) {
    return { tool: "create", id, input: { path: this.sandbox.project.path(name), file_text } };
  }

  edit(name, old_str, new_str, id) {
    return { tool: "edit", id, input: { path: this.sandbox.project.path(name), old_str, new_str } };
  }

  shell(command, id, options = {}) {
    return { tool: "bash", id, input: { command, description: "Run it", ...options } };
  }

  subagent(task, steps, { id } = {}) {
    this.model.script(task, steps);
    const input = { agent_type: "general-purpose", name: "helper", description: "Help" };
    return { tool: "task", id, input: { ...input, prompt: task, mode: "sync" } };
  }
}
