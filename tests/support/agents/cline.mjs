// The pinned Cline, as `cline` in a sandbox, talking to a scripted model.
//
// Its sessions run in its hub, as they do by default. Only its terminal UI can go on in one.

import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { OpenAiChatModel } from "../models/openai-chat.mjs";
import { Sandbox } from "../sandbox.mjs";
import { Terminal } from "../terminal.mjs";
import { tool } from "../tools.mjs";
import { until } from "../until.mjs";

const PROGRAM = `agents/node_modules/@cline/cli-${process.platform}-${process.arch}/bin/cline`;

const PROVIDER = "openai-compatible";

/** A hook of the person's own, which counts the runs that are over. Cline starts it after Turnback's. */
const COUNT_RUN = `#!/bin/sh
case $(cat) in *'"parent_agent_id":null'*) printf . >> "$HOME/runs-over" ;; esac
`;

/** A committed project that holds `files`, and Cline after `turnback setup`. */
export async function recordedCline(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  const asksForSummary = ({ tools }) => !tools?.length;
  const cline = new Cline(sandbox, await OpenAiChatModel.start(sandbox, { asksForSummary }));
  sandbox.addVariables({ CLINE_HUB_PORT: String(await freePort()) });
  await Promise.all([sandbox.turnback("setup"), sandbox.run("cline", ["hub", "ensure"])]);
  return { sandbox, project: sandbox.project, model: cline.model, cline };
}

/** The hub would take one fixed port, and share it with every other sandbox. */
async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

class Cline {
  /** The one that the next prompt is typed into. */
  #terminal;

  constructor(sandbox, model) {
    this.sandbox = sandbox;
    this.model = model;
    sandbox.addProgram("cline", tool(PROGRAM));
    sandbox.addVariables({
      CLINE_NO_AUTO_UPDATE: "1",
      CLINE_TELEMETRY_DISABLED: "1",
      CLINE_DISABLE_CLINE_PASS_NOTICE: "1",
    });
    const settings = { provider: PROVIDER, apiKey: "dummy", model: "scripted", baseUrl: model.url };
    const providers = { [PROVIDER]: { settings, updatedAt: new Date(), tokenSource: "manual" } };
    const all = { version: 1, lastUsedProvider: PROVIDER, providers };
    sandbox.home.write({
      ".cline/data/settings/providers.json": JSON.stringify(all),
      ".cline/data/settings/global-settings.json": JSON.stringify({ telemetryOptOut: true }),
      ".cline/hooks/TaskComplete.zsh": COUNT_RUN,
      ".cline/hooks/TaskError.zsh": COUNT_RUN,
      "runs-over": "",
    });
  }

  /** One whole run, in which the model answers with `steps`. */
  prompt(text, steps = []) {
    return this.#run(() => this.open(text, steps));
  }

  /** Starts a run in the terminal UI and leaves it going. Gives its `Terminal`. */
  async open(text, steps = []) {
    this.model.script(text, steps);
    if (this.#terminal) await this.#terminal.paste(text);
    else this.#terminal = new Terminal(this.sandbox, { argv: ["cline", "--tui", text] });
    await this.model.firstRequest(text);
    return this.#terminal;
  }

  /**
   * Runs one prompt in a launch that Turnback returned, and gives the model's first request.
   * If the launch has a prompt of its own, `text` is what the model is expected to read.
   */
  async resume(launch, text, steps = []) {
    await this.newSession();
    this.model.script(text, steps);
    await this.#run(async () => {
      this.#terminal = new Terminal(this.sandbox, launch);
      if (launch.argv.includes("--")) return;
      await this.#terminal.shows("Ask anything");
      await this.#terminal.paste(text);
    });
    return this.model.firstRequest(text);
  }

  command(name, text) {
    return this.#run(() => this.sandbox.run("cline", ["--act", `/${name} ${text}`]));
  }

  /** How an editor starts it to speak ACP. There it takes a key from its environment only. */
  acp = {
    argv: ["cline", "--acp"],
    env: { CLINE_PROVIDER: PROVIDER, CLINE_API_KEY: "dummy" },
    hasNoList: true,
  };

  newSession() {
    const closed = this.#terminal?.close();
    this.#terminal = undefined;
    return closed;
  }

  /** Cline does not wait for the hooks at the end of a run, and this does. */
  async #run(begin) {
    const runsOver = () => fs.statSync(this.sandbox.home.path("runs-over")).size;
    const before = runsOver();
    await begin();
    await until("the end of the run", () => runsOver() > before);
    const hooks = this.sandbox.home.path(".cline/hooks/");
    const commands = async () => (await this.sandbox.run("ps", ["-Aww", "-o", "args="])).stdout;
    await until("Cline's hooks to end", async () => !(await commands()).includes(hooks));
  }

  // Blocks for the model's script. `id` becomes the call's native id.

  write(path, new_text, id) {
    return { tool: "editor", id, input: { path, new_text } };
  }

  edit(path, old_text, new_text, id) {
    return { tool: "editor", id, input: { path, old_text, new_text } };
  }

  shell(command, id) {
    return { tool: "run_commands", id, input: { commands: [command] } };
  }

  subagent(task, steps, { id } = {}) {
    this.model.script(task, steps);
    return { tool: "spawn_agent", id, input: { systemPrompt: "You help.", task } };
  }
}
