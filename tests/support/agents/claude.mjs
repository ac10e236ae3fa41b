// The pinned Claude Code, as `claude` in a sandbox, talking to a scripted model.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { AnthropicModel, history } from "../models/anthropic.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";
import { until } from "../until.mjs";

const KEY = "dummy";
const PACKAGE = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;

/** Has Claude Code ask for permission as it asks an editor. */
export const ASKING = ["--permission-prompt-tool", "stdio"];

/** A committed project that holds `files`, and Claude Code with no hooks yet. */
export async function projectWithClaude(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const model = await AnthropicModel.start(sandbox);
  return { sandbox, project: sandbox.project, model, claude: new Claude(sandbox, model) };
}

/** The same, after `turnback setup`. */
export async function recordedClaude(t, files) {
  const world = await projectWithClaude(t, files);
  await world.sandbox.turnback("setup");
  return world;
}

class Claude {
  /** The native session that the next prompt goes to. */
  session;

  constructor(sandbox, model) {
    this.sandbox = sandbox;
    this.model = model;
    this.settings = sandbox.home.path(".claude/settings.json");
    sandbox.addProgram("claude", tool(`agents/node_modules/${PACKAGE}/claude`));
    sandbox.addVariables({
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_TMPDIR: sandbox.folder("tmp").root,
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_TELEMETRY: "1",
    });
    sandbox.home.write({
      ".claude/settings.json": JSON.stringify({
        // While auto mode is possible, a later interactive start stops to offer it.
        permissions: {
          defaultMode: "acceptEdits",
          disableAutoMode: "disable",
          allow: ["Bash", "Agent"],
        },
      }),
      // The answers to the questions of a first interactive start.
      ".claude.json": JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY], rejected: [] },
        projects: { [sandbox.project.root]: { hasTrustDialogAccepted: true } },
      }),
    });
  }

  /** One whole run, in which the model answers with `steps`. */
  async prompt(text, steps = [], options = {}) {
    this.model.script(text, steps);
    await this.sandbox.run("claude", ["-p", text, ...this.#sessionArguments()], options);
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    const argv = ["claude", ...this.#sessionArguments(), text];
    const terminal = new Terminal(this.sandbox, { argv });
    await this.model.firstRequest(text);
    return terminal;
  }

  /** Sends a message while a run is going, and waits until Claude Code has queued it. */
  async typeAhead(terminal, text) {
    await terminal.send(text);
    await this.noted("enqueue", text);
  }

  /** Waits for the transcript to show what was done with a waiting message that ends in `text`. */
  noted(operation, text = "") {
    const matches = (record) => record.operation === operation && record.content?.endsWith(text);
    const lines = () => fs.readFileSync(this.transcript(), "utf8").split("\n").slice(0, -1);
    return until(operation, () => this.transcript() && lines().map(JSON.parse).some(matches));
  }

  /** Starts a run and leaves it going, in the mode that takes interrupts and answers on standard input. */
  begin(text, steps, args = []) {
    this.model.script(text, steps);
    const formats = ["--input-format", "stream-json", "--output-format", "stream-json"];
    const all = ["-p", "--verbose", ...formats, ...args, ...this.#sessionArguments()];
    const started = this.sandbox.start("claude", all);
    const { pid, stdin, exited } = started;
    const send = (message) => stdin.write(`${JSON.stringify(message)}\n`);
    const printed = (what, matches) =>
      until(what, () => started.stdout.split("\n").slice(0, -1).map(JSON.parse).find(matches));
    send({ type: "user", message: { role: "user", content: text } });
    return {
      pid,
      interrupt: () =>
        send({ type: "control_request", request_id: "1", request: { subtype: "interrupt" } }),
      /** With `ASKING` among the arguments: lets a call through, or refuses it with these words. */
      async answer(id, refusal) {
        const asks = ({ request }) => request?.tool_use_id === id;
        const { request_id, request } = await printed(`the question about ${id}`, asks);
        const response = refusal
          ? { behavior: "deny", message: refusal }
          : { behavior: "allow", updatedInput: request.input };
        send({ type: "control_response", response: { subtype: "success", request_id, response } });
      },
      ended: () => printed("the run's end", ({ type }) => type === "result"),
      finish: () => (stdin.end(), exited),
    };
  }

  /** Runs one prompt in a launch that Turnback returned, and gives the model's first request. */
  async resume({ argv, cwd, env }, text, steps = []) {
    this.model.script(text, steps);
    await this.sandbox.run(argv[0], [...argv.slice(1), "-p", text], { cwd, env });
    return this.model.firstRequest(text);
  }

  /** Types a shell command of the person's own into its terminal UI. */
  async type(terminal, command) {
    terminal.press("!");
    await terminal.shows("shell mode");
    await terminal.send(command);
  }

  allowMcpServer(name) {
    const settings = JSON.parse(fs.readFileSync(this.settings, "utf8"));
    settings.permissions.allow.push(`mcp__${name}`);
    fs.writeFileSync(this.settings, JSON.stringify(settings));
  }

  /** How an editor starts it to speak ACP. */
  get acp() {
    const env = { CLAUDE_CODE_EXECUTABLE: tool(`agents/node_modules/${PACKAGE}/claude`) };
    return {
      argv: [tool("nodejs/bin/node"), tool("agents/node_modules/.bin/claude-agent-acp")],
      env,
    };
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
    const projects = this.sandbox.home.path(".claude/projects");
    const files = fs.readdirSync(projects).map((one) => `${projects}/${one}/${this.session}.jsonl`);
    return files.find((file) => fs.existsSync(file));
  }

  // Blocks for the model's script. `id` becomes the call's native id.

  read(name, id) {
    return this.#fileCall("Read", name, {}, id);
  }

  write(name, content, id) {
    return this.#fileCall("Write", name, { content }, id);
  }

  edit(name, old_string, new_string, id) {
    return this.#fileCall("Edit", name, { old_string, new_string }, id);
  }

  shell(command, id) {
    return { tool: "Bash", id, input: { command } };
  }

  subagent(task, steps, { id, background = false, ...more } = {}) {
    this.model.script(task, steps);
    const input = { description: task, prompt: task, subagent_type: "general-purpose" };
    return { tool: "Agent", id, input: { ...input, run_in_background: background, ...more } };
  }

  #fileCall(tool, name, input, id) {
    return { tool, id, input: { file_path: this.sandbox.project.path(name), ...input } };
  }
}

/** The blocks of `request` up to and including a call's result, or a message with this text. */
export function historyThrough(request, idOrText) {
  const blocks = history(request);
  const last = blocks.findIndex(
    (block) => block.tool_use_id === idOrText || block.text?.trim() === idOrText,
  );
  assert.notEqual(last, -1, `the request does not hold ${idOrText}`);
  return blocks.slice(0, last + 1);
}

/**
 * Asserts that `request` holds exactly `expected`, then `prompt`, then only the context that
 * Claude Code and hooks attach to a prompt. Returns the text of that context.
 */
export function assertResumed(request, expected, prompt) {
  const blocks = historyThrough(request, prompt);
  assert.deepEqual(blocks.slice(0, -1), expected);
  const attached = history(request).slice(blocks.length);
  assert.deepEqual(
    attached.filter(({ role }) => role !== "system"),
    [],
  );
  return attached.map(({ text }) => text).join("\n");
}
