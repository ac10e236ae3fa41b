// The pinned Gemini CLI, as `gemini` in a sandbox, talking to a scripted model.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { GeminiModel } from "../models/gemini.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";
import { until } from "../until.mjs";

const KEY_PAUSE_MS = 3000;

/** A committed project that holds `files`, and Gemini CLI with no hooks yet. */
export async function projectWithGemini(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const model = await GeminiModel.start(sandbox);
  return { sandbox, project: sandbox.project, model, gemini: new Gemini(sandbox, model) };
}

/** The same, after `turnback setup`. */
export async function recordedGemini(t, files) {
  const world = await projectWithGemini(t, files);
  await world.sandbox.turnback("setup");
  return world;
}

export class Gemini {
  /** The native session that the next prompt goes to. */
  session;

  constructor(sandbox, model) {
    this.sandbox = sandbox;
    this.model = model;
    this.settings = sandbox.home.path(".gemini/settings.json");
    sandbox.addProgram("node", tool("nodejs/bin/node"));
    sandbox.addProgram("gemini", tool("agents/node_modules/.bin/gemini"));
    sandbox.addVariables({
      GOOGLE_GEMINI_BASE_URL: model.url,
      GEMINI_API_KEY: "dummy",
      // Compiling the program is much of the time of each start.
      NODE_COMPILE_CACHE: tool("agents") + "/compiled",
    });
    sandbox.home.write({
      ".gemini/settings.json": JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        model: { name: "gemini-3-pro-preview" },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
        telemetry: { enabled: false },
      }),
      ".gemini/trustedFolders.json": JSON.stringify({ [sandbox.project.root]: "TRUST_FOLDER" }),
    });
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    const terminal = new Terminal(this.sandbox, {
      argv: ["gemini", "--yolo", ...this.#sessionArguments(), "-i", text],
    });
    await this.model.firstRequest(text);
    return terminal;
  }

  /** One whole run, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    this.model.script(text, steps);
    await this.sandbox.run("gemini", ["--yolo", "-p", text, ...this.#sessionArguments()], options);
  }

  /**
   * Runs one prompt in a launch that Turnback returned, and gives the model's first request.
   * If the launch has a prompt of its own, that is sent, and `text` is a part of it.
   */
  async resume({ argv: [program, ...args], cwd, env }, text, steps = []) {
    this.model.script(text, steps);
    if (program === "/bin/sh") throw new Error("Without hooks, this launch needs a Terminal");
    const own = args.find((word) => word.startsWith("--prompt-interactive="));
    const prompt = own?.replace("-interactive", "") ?? `--prompt=${text}`;
    const rest = args.filter((word) => word !== own);
    await this.sandbox.run(program, [...rest, "--yolo", prompt], { cwd, env });
    return this.model.firstRequest(text);
  }

  /** Types a shell command of the person's own into its terminal UI. */
  async type(terminal, command) {
    // It refuses a command until it has seen its last hook end.
    await terminal.isTitled("Ready");
    terminal.press("!");
    await terminal.shows("shell mode");
    await terminal.send(command);
    // It drops an Enter that comes while it is busy, and tells nobody. A person would press it again.
    let pressed = Date.now();
    await until("Gemini CLI to take the command", () => {
      if (fs.readFileSync(this.transcript(), "utf8").includes(command)) return true;
      if (Date.now() - pressed < KEY_PAUSE_MS) return false;
      pressed = Date.now();
      terminal.press("\r");
    });
  }

  newSession() {
    this.session = undefined;
  }

  #sessionArguments() {
    if (this.session) return ["--resume", this.session];
    this.session = randomUUID();
    return ["--session-id", this.session];
  }

  transcript() {
    const chats = this.sandbox.home.path(".gemini/tmp/shop/chats");
    const ending = `-${this.session.slice(0, 8)}.jsonl`;
    return `${chats}/${fs.readdirSync(chats).find((name) => name.endsWith(ending))}`;
  }

  // Blocks for the model's script. The call's native id is `TOOL__ID`, and `nativeId` has it.

  read(file_path, id) {
    return call("read_file", { file_path }, id);
  }

  write(file_path, content, id) {
    return call("write_file", { file_path, content }, id);
  }

  edit(file_path, old_string, new_string, id) {
    return call("replace", { file_path, old_string, new_string, instruction: "Edit it" }, id);
  }

  shell(command, id) {
    return call("run_shell_command", { command }, id);
  }

  subagent(task, steps, { id } = {}) {
    this.model.script(task, [...steps, call("complete_task", { result: { response: "Done." } })]);
    return call("invoke_agent", { agent_name: "generalist", prompt: task }, id);
  }
}

function call(tool, input, id = randomUUID()) {
  return { tool, id, input, nativeId: `${tool}__${id}` };
}
