// The pinned Pi, as `pi` in a sandbox, talking to a scripted model.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { OpenAiChatModel, OUTPUT_PRICE } from "../models/openai-chat.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";

export const WINDOW = 200_000;

/** A committed project that holds `files`, and Pi with no hooks yet. */
export async function projectWithPi(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const pi = await Pi.start(sandbox);
  return { sandbox, project: sandbox.project, model: pi.model, pi };
}

/** The same, after `turnback setup`. */
export async function recordedPi(t, files) {
  const world = await projectWithPi(t, files);
  await world.sandbox.turnback("setup");
  return world;
}

export class Pi {
  /** The native session that the next prompt goes to. */
  session;

  static async start(sandbox) {
    const asksForSummary = ({ tools }) => !tools?.length;
    return new Pi(sandbox, await OpenAiChatModel.start(sandbox, { asksForSummary }));
  }

  constructor(sandbox, model) {
    this.sandbox = sandbox;
    this.model = model;
    sandbox.addProgram("node", tool("nodejs/bin/node"));
    sandbox.addProgram("pi", tool("agents/node_modules/.bin/pi"));
    sandbox.addVariables({ PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" });
    const cost = { input: 0, output: OUTPUT_PRICE, cacheRead: 0, cacheWrite: 0 };
    const models = [{ id: "m", contextWindow: WINDOW, input: ["text", "image"], cost }];
    const scripted = { baseUrl: model.url, api: "openai-completions", apiKey: "dummy", models };
    sandbox.home.write({ ".pi/agent/models.json": JSON.stringify({ providers: { scripted } }) });
    this.configure({});
  }

  /** Writes the usual settings, with `changes` in place of those members. */
  configure(changes) {
    const settings = {
      defaultProvider: "scripted",
      defaultModel: "m",
      enableInstallTelemetry: false,
    };
    this.sandbox.home.write({
      ".pi/agent/settings.json": JSON.stringify({ ...settings, ...changes }),
    });
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    const terminal = new Terminal(this.sandbox, {
      argv: ["pi", ...this.#sessionArguments(), text],
    });
    await this.model.firstRequest(text);
    return terminal;
  }

  /** One whole run, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    this.model.script(text, steps);
    await this.sandbox.run("pi", [...this.#sessionArguments(), "-p", text], options);
  }

  /** Starts a run and leaves it going, in the mode that takes commands on standard input. */
  begin(text, steps) {
    this.model.script(text, steps);
    const args = [...this.#sessionArguments(), "--mode", "rpc"];
    const { stdin, exited } = this.sandbox.start("pi", args);
    const send = (command) => stdin.write(`${JSON.stringify(command)}\n`);
    send({ type: "prompt", message: text });
    return { send, finish: () => (stdin.end(), exited) };
  }

  /**
   * Runs one prompt in a launch that Turnback returned, and gives the model's first request.
   * If the launch has a prompt of its own, `text` is what the model is expected to read.
   */
  async resume({ argv: [program, ...args], cwd, env }, text, steps = []) {
    this.model.script(text, steps);
    const prompt = args.includes("--") ? [] : ["--", text];
    await this.sandbox.run(program, ["-p", ...args, ...prompt], { cwd, env });
    return this.model.firstRequest(text);
  }

  /** Types a shell command of the person's own into its terminal UI. */
  type(terminal, command) {
    return terminal.paste(`!${command}`);
  }

  newSession() {
    this.session = undefined;
  }

  #sessionArguments() {
    this.session ??= randomUUID();
    return ["--session-id", this.session];
  }

  transcript() {
    const sessions = this.sandbox.home.path(".pi/agent/sessions");
    const files = fs.readdirSync(sessions, { recursive: true });
    return `${sessions}/${files.find((file) => file.endsWith(`_${this.session}.jsonl`))}`;
  }

  // Blocks for the model's script. `id` becomes the call's native id.

  write(path, content, id) {
    return { tool: "write", id, input: { path, content } };
  }

  edit(path, oldText, newText, id) {
    return { tool: "edit", id, input: { path, edits: [{ oldText, newText }] } };
  }

  shell(command, id) {
    return { tool: "bash", id, input: { command } };
  }

  script(code, id) {
    return { tool: "codemode", id, input: { code } };
  }
}
