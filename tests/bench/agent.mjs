// A scripted Claude Code: it writes its transcript, and runs the hooks as the real one does.

import assert from "node:assert/strict";
import fs from "node:fs";
import { Random } from "./random.mjs";
import { Stopwatch } from "./stopwatch.mjs";
import { Transcript } from "./transcript.mjs";

export class Agent {
  /** While set, events go through this editor's connection. That builds a long history faster. */
  shortcut;

  constructor(bench, seed = 1) {
    this.sandbox = bench.sandbox;
    this.random = new Random(seed);
    this.stopwatch = new Stopwatch(bench.sandbox);
    this.transcript = new Transcript(bench.sandbox, this.random);
  }

  start() {
    return this.#hook("SessionStart", { source: "startup" });
  }

  async prompt(prompt = "Rename the state variables") {
    const prompt_id = this.random.uuid();
    const time = await this.#hook("UserPromptSubmit", { prompt, prompt_id });
    this.transcript.prompt(prompt, prompt_id);
    return time;
  }

  /**
   * A shell call, whose effect `work` has: an edit of the file `name`, or else a script.
   * Gives the times of the hooks around it.
   */
  shell(work, name) {
    const edit = `sed -i '${this.random.below(999)}c state_${this.random.hex(8)} = 0;' ${name}`;
    return this.command(name ? edit : "python3 scripts/update.py", work);
  }

  command(command, work) {
    const response = { stdout: "", stderr: "", interrupted: false, isImage: false };
    return this.#call("Bash", { command, description: "Edit files" }, work, "", response);
  }

  read(name, content) {
    const file_path = this.sandbox.project.path(name);
    const response = { type: "text", file: { filePath: file_path, content } };
    return this.#call("Read", { file_path }, () => {}, content, response);
  }

  stop(reply = "The variables are renamed.") {
    this.transcript.reply(reply);
    return this.#hook("Stop", {});
  }

  /** Fails unless the call was recorded without a gap, and with that many changed files. */
  async check(id, files) {
    const { checkpoint } = await this.sandbox.turnback("show", id);
    assert.deepEqual([checkpoint.diff.files, checkpoint.gaps], [files, []]);
  }

  async #call(tool_name, tool_input, work, output, tool_response) {
    const id = this.transcript.call(tool_name, tool_input);
    const call = { tool_name, tool_input, tool_use_id: id };
    const before = await this.#hook("PreToolUse", call);
    const began = Date.now();
    await work();
    const end = { ...call, tool_response, duration_ms: Date.now() - began };
    const after = await this.#hook("PostToolUse", end);
    this.transcript.result(id, output, tool_response);
    return { id, before, after };
  }

  async #hook(hook_event_name, fields) {
    const { session, path, cwd } = this.transcript;
    const event = { session_id: session, transcript_path: path, cwd, hook_event_name, ...fields };
    const payload = JSON.stringify(event);
    if (this.shortcut) return this.shortcut.request("turnback/hook", { agent: "claude", payload });
    // In memory, as an agent's pipe is. A new file on the disk would join the daemon's next sync.
    const file = `/dev/shm/turnback-bench-${process.pid}-${session}`;
    fs.writeFileSync(file, payload, { flag: "wx", mode: 0o600 });
    return this.stopwatch.time(`turnback hook claude <${file}`).finally(() => fs.rmSync(file));
  }
}
