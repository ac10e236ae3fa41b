// The pinned Codex, as `codex` in a sandbox, talking to a scripted model.

import assert from "node:assert/strict";
import fs from "node:fs";
import { OpenAiResponsesModel, textOf } from "../models/openai-responses.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";
import { until } from "../until.mjs";

const VENDOR = `agents/node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`;

/** In code mode the model sends scripts that call the tools. The choice of model decides. */
const MODELS = { code: "gpt-6.3-astra", direct: "gpt-5.5" };
export const MODES = Object.keys(MODELS);

/** A committed project that holds `files`, and Codex with no hooks yet. */
export async function projectWithCodex(t, files = {}, mode = "code") {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const codex = await addCodex(sandbox, mode);
  return { sandbox, project: sandbox.project, model: codex.model, codex };
}

/** The same, after `turnback setup` and the person's trust, without which set-up is partial. */
export async function recordedCodex(t, files, mode) {
  const world = await projectWithCodex(t, files, mode);
  await world.sandbox.run("turnback", ["setup"], { code: 3 });
  await world.codex.trustHooks();
  return world;
}

let sandboxTrial;

export async function addCodex(sandbox, mode = "code") {
  const codex = new Codex(sandbox, await OpenAiResponsesModel.start(sandbox), mode);
  // Codex's own sandbox needs user namespaces, which many containers do not allow.
  const trial = () => sandbox.start("codex", ["sandbox", "--", "true"]).exited;
  if ((await (sandboxTrial ??= trial())) !== 0) codex.leaveSandbox();
  return codex;
}

class Codex {
  /** The native session that the next prompt goes to. */
  session;
  isSandboxed = true;

  constructor(sandbox, model, mode) {
    this.sandbox = sandbox;
    this.model = model;
    this.mode = mode;
    // The older model has other tools for that, which are not scripted.
    if (mode === "direct") this.subagent = undefined;
    this.settings = sandbox.home.path(".codex/hooks.json");
    this.config = sandbox.home.path(".codex/config.toml");
    const [target] = fs.readdirSync(tool(VENDOR));
    sandbox.addProgram("codex", tool(`${VENDOR}/${target}/bin/codex`));
    sandbox.addVariables({ SCRIPTED_API_KEY: "dummy" });
    // Only what would reach the network is switched off.
    const config = `model = "${MODELS[mode]}"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
daemon_updates = false
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "${model.url}"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects."${sandbox.project.root}"]
trust_level = "trusted"
`;
    sandbox.home.write({
      ".codex/config.toml": config,
      ".codex/app-server-daemon/settings.json": '{"updater": {"autoUpdateEnabled": false}}',
    });
  }

  /** Lets commands do what Codex's sandbox forbids, such as making a commit. */
  leaveSandbox() {
    this.isSandboxed = false;
    const config = fs.readFileSync(this.config, "utf8").replace(/^sandbox_mode.*\n/, "");
    fs.writeFileSync(this.config, `sandbox_mode = "danger-full-access"\n${config}`);
  }

  /** The terminal UI starts it, and it outlives that. Asked to stop, it would finish its turns first. */
  async #stopSharedServer() {
    const record = ".codex/app-server-daemon/daemon.pid";
    const { home } = this.sandbox;
    if (!home.has(record)) return;
    await this.sandbox.kill([JSON.parse(home.read(record)).pid]);
    const socket = home.path(".codex/app-server-control/app-server-control.sock");
    fs.rmSync(fs.readlinkSync(socket), { force: true });
  }

  /** Does what the person does with /hooks. */
  async trustHooks() {
    const server = await this.serve();
    const { data } = await server.ask("hooks/list", { cwds: [this.sandbox.project.root] });
    assert.deepEqual([...data[0].warnings, ...data[0].errors], []);
    const trust = data[0].hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]);
    const value = Object.fromEntries(trust);
    await server.ask("config/batchWrite", {
      edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }],
    });
    await server.finish();
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    this.sandbox.defer(() => this.#stopSharedServer());
    const terminal = new Terminal(this.sandbox, { argv: ["codex", text] });
    await this.model.firstRequest(text);
    return terminal;
  }

  /** One whole run, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    this.model.script(text, steps);
    const args = ["exec", "--json", ...(this.session ? ["resume", this.session] : []), text];
    const { stdout } = await this.sandbox.run("codex", args, options);
    this.session = JSON.parse(stdout.split("\n")[0]).thread_id;
  }

  /** Runs one prompt in a launch that Turnback returned, and gives the model's first request. */
  async resume({ argv, cwd, env }, text, steps = []) {
    this.model.script(text, steps);
    const prompt = argv.includes("--") ? [] : [text];
    await this.sandbox.run(argv[0], ["exec", ...argv.slice(1), ...prompt], { cwd, env });
    return this.model.firstRequest(text);
  }

  /** Types a shell command of the person's own into its terminal UI. */
  type(terminal, command) {
    return terminal.paste(`!${command}`);
  }

  /** It has skills where others have commands. */
  command(name, text) {
    return this.prompt(`$${name} ${text}`);
  }

  /** For the server whose table ends the settings. Codex would begin a run without waiting for it. */
  allowMcpServer() {
    fs.appendFileSync(this.config, 'required = true\ndefault_tools_approval_mode = "approve"\n');
  }

  /** How an editor starts it to speak ACP. */
  get acp() {
    const env = { CODEX_PATH: `${this.sandbox.root}/bin/codex` };
    const isForTitle = (request) => JSON.stringify(request).includes("a very short title");
    const askedForTitle = () => until("a title", () => this.model.requests().some(isForTitle));
    return {
      askedForTitle,
      argv: [tool("nodejs/bin/node"), tool("agents/node_modules/.bin/codex-acp")],
      env,
    };
  }

  newSession() {
    this.session = undefined;
  }

  /** The server behind Codex's terminal and editor interfaces. */
  async serve() {
    const server = new AppServer(this.sandbox.start("codex", ["app-server"]));
    await server.ask("initialize", {
      clientInfo: { name: "test", version: "1" },
      capabilities: { experimentalApi: true },
    });
    server.send({ method: "initialized" });
    return server;
  }

  /** Starts a run in a new session and leaves it going. `settings` are the session's. */
  async begin(text, steps, settings = {}) {
    const server = await this.serve();
    const cwd = this.sandbox.project.root;
    this.session = (await server.ask("thread/start", { cwd, ...settings })).thread.id;
    return { server, turn: await this.say(server, text, steps) };
  }

  /** Starts a run of the current session in `server`, and gives its id. `mode` is "plan" or "default". */
  async say(server, text, steps = [], mode) {
    this.model.script(text, steps);
    const input = [{ type: "text", text }];
    const collaborationMode = mode && { mode, settings: { model: MODELS[this.mode] } };
    const turn = { threadId: this.session, input, collaborationMode };
    return (await server.ask("turn/start", turn)).turn.id;
  }

  transcript() {
    const sessions = this.sandbox.home.path(".codex/sessions");
    const files = fs.readdirSync(sessions, { recursive: true });
    return `${sessions}/${files.find((file) => file.endsWith(`${this.session}.jsonl`))}`;
  }

  // Blocks for the model's script. `id` becomes the native id of the call, or of its script.

  write(name, content, id) {
    return this.patch(`*** Add File: ${name}\n${marked("+", content)}`, id);
  }

  /** Replaces whole lines. */
  edit(name, before, after, id) {
    return this.patch(
      `*** Update File: ${name}\n@@\n${marked("-", before)}${marked("+", after)}`,
      id,
    );
  }

  patch(body, id) {
    return this.#call("apply_patch", `*** Begin Patch\n${body}*** End Patch\n`, id);
  }

  shell(cmd, id, options = {}) {
    return this.#call("exec_command", { cmd, ...options }, id);
  }

  /** One script that makes all these calls. */
  script(calls, id) {
    return { tool: "exec", id, input: calls.map(({ input }) => input).join("\n") };
  }

  /** Two steps: the subagent's start, and the wait for it. */
  subagent(task, steps, id) {
    this.model.script(task, steps);
    const namespace = "collaboration";
    return [
      { tool: "spawn_agent", namespace, id, input: { task_name: "helper", message: task } },
      { tool: "wait_agent", namespace, input: { timeout_ms: 60_000 } },
    ];
  }

  #call(name, input, id) {
    if (this.mode === "direct") return { tool: name, id, input };
    return { tool: "exec", id, input: `text(await tools.${name}(${JSON.stringify(input)}));` };
  }
}

class AppServer {
  #asked = 0;

  constructor(started) {
    this.started = started;
  }

  send(message) {
    this.started.stdin.write(`${JSON.stringify(message)}\n`);
  }

  async ask(method, params) {
    const id = `request ${++this.#asked}`;
    this.send({ id, method, params });
    const { result, error } = await this.message(method, (message) => message.id === id);
    assert.equal(error, undefined);
    return result;
  }

  /** The first that matches, whenever it comes or came. */
  message(what, matches) {
    const all = () => this.started.stdout.split("\n").slice(0, -1).map(JSON.parse);
    return until(what, () => all().find(matches));
  }

  ended(turn) {
    const matches = ({ method, params }) => method === "turn/completed" && params.turn.id === turn;
    return this.message("the run's end", matches);
  }

  finish() {
    this.started.stdin.end();
    return this.started.exited;
  }
}

function marked(sign, text) {
  const lines = text.replace(/\n$/, "").split("\n");
  return lines.map((line) => `${sign}${line}\n`).join("");
}

/** A folder's picture without the empty folders that Codex's sandbox has there while a command lives. */
export function withoutPlaceholders(folder) {
  const names = [".agents", ".aws", ".codex"];
  return Object.fromEntries(Object.entries(folder.picture()).filter(([it]) => !names.includes(it)));
}

/** The input of `request` up to and including a call's output, or a message with this text. */
export function historyThrough({ input }, idOrText) {
  const last = input.findLastIndex(
    (item) => item.call_id === idOrText || textOf(item) === idOrText,
  );
  assert.notEqual(last, -1, `the request does not hold ${idOrText}`);
  return input.slice(0, last + 1);
}

/**
 * Asserts that `request` holds exactly `expected`, then `prompt`, then only the context that hooks
 * attach to a prompt. Returns the text of that context.
 */
export function assertResumed(request, expected, prompt) {
  const items = historyThrough(request, prompt);
  assert.deepEqual(items.slice(0, -1), expected);
  const attached = request.input.slice(items.length);
  assert.deepEqual(
    attached.filter(({ role }) => role !== "developer"),
    [],
  );
  return attached.map(textOf).join("\n");
}
