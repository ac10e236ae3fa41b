// The pinned OpenCode, as `opencode` in a sandbox, talking to a scripted model.

import assert from "node:assert/strict";
import { history, OpenAiChatModel, OUTPUT_PRICE } from "../models/openai-chat.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";
import { until } from "../until.mjs";

/** What sets OpenCode apart from a relative. `switchedOff` is only what would reach the network. */
export const OPENCODE = {
  name: "opencode",
  program: `opencode-${process.platform}-${process.arch}/bin/opencode`,
  library: "@opencode-ai/plugin",
  switchedOff: ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"],
  settings: {},
};

export const LIMIT = { context: 200_000, output: 8000 };

/** A committed project that holds `files`, and OpenCode with no plugin yet. */
export async function projectWithOpenCode(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const opencode = await addOpenCode(sandbox);
  return { sandbox, project: sandbox.project, model: opencode.model, opencode };
}

/** The same, after `turnback setup`. */
export async function recordedOpenCode(t, files) {
  const world = await projectWithOpenCode(t, files);
  await world.sandbox.turnback("setup");
  return world;
}

export async function addOpenCode(sandbox, kind = OPENCODE) {
  const asksForSummary = (request) =>
    !request.tools?.length && history(request).some(({ text }) => text?.includes("[User]: "));
  return new OpenCode(sandbox, await OpenAiChatModel.start(sandbox, { asksForSummary }), kind);
}

class OpenCode {
  /** The native session that the next prompt goes to. */
  session;

  #kind;

  constructor(sandbox, model, kind) {
    const { name, program, library, switchedOff } = kind;
    this.#kind = kind;
    this.sandbox = sandbox;
    this.model = model;
    this.plugin = sandbox.home.path(`.config/${name}/plugins/turnback.js`);
    this.database = sandbox.home.path(`.local/share/${name}/${name}.db`);
    sandbox.addProgram(name, tool(`agents/node_modules/${program}`));
    const switches = switchedOff.map((part) => [`${name.toUpperCase()}_DISABLE_${part}`, "1"]);
    sandbox.addVariables(Object.fromEntries(switches));
    // With these in place, OpenCode does not try to download its plugin library.
    const packages = { dependencies: { [library]: "*" } };
    sandbox.home.write({
      [`.config/${name}/node_modules/.keep`]: "",
      [`.config/${name}/package.json`]: JSON.stringify(packages),
      [`.config/${name}/package-lock.json`]: JSON.stringify({ packages: { "": packages } }),
    });
    this.configure({});
  }

  /** For the processes that start from now on. The model `gpt-5` edits with `apply_patch`. */
  configure(settings) {
    const modalities = { input: ["text", "image"], output: ["text"] };
    const model = { limit: LIMIT, modalities, cost: { input: 0, output: OUTPUT_PRICE } };
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: this.model.url, apiKey: "dummy" },
      models: { plain: model, "gpt-5": model },
    };
    const base = { model: "scripted/plain", enabled_providers: ["scripted"], share: "disabled" };
    const all = { ...base, provider: { scripted }, ...this.#kind.settings, ...settings };
    const { name } = this.#kind;
    this.sandbox.home.write({ [`.config/${name}/${name}.json`]: JSON.stringify(all) });
  }

  /** One whole run in a process of its own, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    const session = this.session ? ["--session", this.session] : [];
    const printed = await this.#run(
      { argv: [this.#kind.name, ...session], ...options },
      text,
      steps,
    );
    this.session = JSON.parse(printed.split("\n")[0]).sessionID;
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    const terminal = new Terminal(this.sandbox, { argv: [this.#kind.name, `--prompt=${text}`] });
    await this.model.firstRequest(text);
    return terminal;
  }

  /** Runs one prompt in a launch that Turnback returned, and gives the model's first request. */
  async resume(launch, text, steps = []) {
    // The terminal UI chooses a model for a first session that was handed over. `run` does not.
    await this.#run(launch, text, steps, this.session ? [] : ["--model", "scripted/plain"]);
    return this.model.firstRequest(text);
  }

  /** A prompt among the arguments would reach the model in quotation marks. */
  async #run({ argv: [program, ...args], ...options }, text, steps, more = []) {
    this.model.script(text, steps);
    const all = [...args, "run", "--format", "json", ...more];
    const started = this.sandbox.start(program, all, options);
    started.stdin.end(text);
    assert.equal(await started.exited, 0, `${started.stdout}\n${started.stderr}`);
    return started.stdout;
  }

  /**
   * A process that stays, driven as the terminal UI drives it. It takes several prompts without
   * starting again, and can be interrupted or answered.
   */
  async serve() {
    const server = this.sandbox.start(this.#kind.name, [
      "serve",
      "--hostname=127.0.0.1",
      "--port=0",
    ]);
    const [url] = await until("OpenCode", () => server.stdout.match(/http:\S+(?=\s)/));
    const ask = async (path, body) => {
      const headers = { "content-type": "application/json" };
      const post = body && { method: "POST", headers, body: JSON.stringify(body) };
      const response = await fetch(url + path, post);
      assert.ok(response.ok, `${path}: ${await response.clone().text()}`);
      return response.json();
    };
    const act = async (action, body = {}) => {
      this.session ??= (await ask("/session", {})).id;
      return ask(`/session/${this.session}/${action}`, body);
    };
    const prompt = (text, steps = [], agent) => {
      this.model.script(text, steps);
      return act("message", { agent, parts: [{ type: "text", text }] });
    };
    return { pid: server.pid, ask, act, prompt };
  }

  /** Types a shell command of the person's own into its terminal UI. */
  async type(terminal, command) {
    terminal.press("!");
    await terminal.shows("Shell");
    await terminal.send(command);
  }

  /** How an editor starts it to speak ACP. */
  get acp() {
    return { argv: [this.#kind.name, "acp"] };
  }

  /** Outside its terminal UI, a prompt that begins with a slash is only text. */
  command(name, text) {
    return this.#run({ argv: [this.#kind.name, `--command=${name}`] }, text, []);
  }

  newSession() {
    this.session = undefined;
  }

  // Blocks for the model's script. `id` becomes the call's native id.

  read(name, id) {
    return this.#fileCall("read", name, {}, id);
  }

  write(name, content, id) {
    return this.#fileCall("write", name, { content }, id);
  }

  edit(name, oldString, newString, id) {
    return this.#fileCall("edit", name, { oldString, newString }, id);
  }

  patch(lines, id) {
    const patchText = ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
    return { tool: "apply_patch", id, input: { patchText } };
  }

  shell(command, id) {
    return { tool: "bash", id, input: { command, description: "A command" } };
  }

  subagent(task, steps, { id } = {}) {
    this.model.script(task, steps);
    const input = { description: task, prompt: task, subagent_type: "general" };
    return { tool: "task", id, input };
  }

  #fileCall(tool, name, input, id) {
    return { tool, id, input: { filePath: this.sandbox.project.path(name), ...input } };
  }
}

/** The blocks of `request` up to and including a call's result, or a message with this text. */
export function historyThrough(request, idOrText) {
  const blocks = history(request);
  const last = blocks.findIndex(({ type, id, text }) =>
    type === "result" ? id === idOrText : text === idOrText,
  );
  assert.notEqual(last, -1, `the request does not hold ${idOrText}`);
  return blocks.slice(0, last + 1);
}

/** Asserts that `request` holds exactly `expected`, then `prompt`. Returns the text after that. */
export function assertResumed(request, expected, prompt) {
  const blocks = historyThrough(request, prompt);
  assert.deepEqual(blocks.slice(0, -1), expected);
  const attached = history(request).slice(blocks.length);
  assert.ok(attached.every(({ role }) => role === "user"));
  return attached.map(({ text }) => text).join("\n");
}
