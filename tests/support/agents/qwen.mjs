// The pinned Qwen Code, as `qwen` in a sandbox, talking to a scripted model.

import { randomUUID } from "node:crypto";
import { OpenAiChatModel } from "../models/openai-chat.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";

const SETTINGS = {
  security: { auth: { selectedType: "openai" } },
  tools: { approvalMode: "yolo" },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
  memory: { enableManagedAutoMemory: false },
};

/** A committed project that holds `files`, and Qwen Code after `turnback setup`. */
export async function recordedQwen(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const asksForSummary = ({ messages }) =>
    JSON.stringify(messages).includes("<primary_request_and_intent>");
  const qwen = new Qwen(sandbox, await OpenAiChatModel.start(sandbox, { asksForSummary }));
  await sandbox.turnback("setup");
  return { sandbox, project: sandbox.project, model: qwen.model, qwen };
}

class Qwen {
  /** The native session that the next prompt goes to. */
  session;
  #commands = 0;

  constructor(sandbox, model) {
    this.sandbox = sandbox;
    this.model = model;
    sandbox.addProgram("node", tool("nodejs/bin/node"));
    sandbox.addProgram("qwen", tool("agents/node_modules/.bin/qwen"));
    sandbox.addVariables({
      OPENAI_BASE_URL: model.url,
      OPENAI_API_KEY: "dummy",
      OPENAI_MODEL: "scripted",
      // It would start itself a second time, with more memory.
      QWEN_CODE_NO_RELAUNCH: "true",
      QWEN_CODE_DISABLE_PRECONNECT: "1",
    });
    sandbox.home.write({ ".qwen/settings.json": JSON.stringify(SETTINGS) });
  }

  /** One whole run, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    this.model.script(text, steps);
    await this.sandbox.run("qwen", [...this.#sessionArguments(), `--prompt=${text}`], options);
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    const argv = ["qwen", ...this.#sessionArguments(), `--prompt-interactive=${text}`];
    const terminal = new Terminal(this.sandbox, { argv });
    await this.model.firstRequest(text);
    return terminal;
  }

  /**
   * Runs one prompt in a launch that Turnback returned, and gives the model's first request.
   * If the launch has a prompt of its own, `text` is what the model is expected to read.
   */
  async resume({ argv: [program, ...args], cwd, env }, text, steps = []) {
    this.model.script(text, steps);
    const headless = args.map((word) => word.replace(/^--prompt-interactive=/, "--prompt="));
    if (!headless.at(-1).startsWith("--prompt=")) headless.push(`--prompt=${text}`);
    await this.sandbox.run(program, headless, { cwd, env });
    return this.model.firstRequest(text);
  }

  /** How an editor starts it to speak ACP. */
  acp = { argv: ["qwen", "--acp"] };

  newSession() {
    this.session = undefined;
  }

  #sessionArguments() {
    if (this.session) return ["--resume", this.session];
    this.session = randomUUID();
    return ["--session-id", this.session];
  }

  // Blocks for the model's script. `id` becomes the call's native id.

  read(name, id) {
    return this.#fileCall("read_file", name, {}, id);
  }

  write(name, content, id) {
    return this.#fileCall("write_file", name, { content }, id);
  }

  /** Qwen Code edits only a file that it has read. */
  edit(name, old_string, new_string, id) {
    return [this.read(name), this.#fileCall("edit", name, { old_string, new_string }, id)];
  }

  /** Qwen Code does not run a call whose id and input it has seen before. */
  shell(command, id) {
    const description = `Command ${++this.#commands}`;
    return { tool: "run_shell_command", id, input: { command, description } };
  }

  subagent(task, steps, { id } = {}) {
    this.model.script(task, steps);
    const input = { description: task, prompt: task, subagent_type: "general-purpose" };
    return { tool: "agent", id, input: { ...input, run_in_background: false } };
  }

  #fileCall(tool, name, input, id) {
    return { tool, id, input: { file_path: this.sandbox.project.path(name), ...input } };
  }
}
