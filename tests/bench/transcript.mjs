// Writes a transcript in Claude Code's format, with ids as random as the real ones.

import fs from "node:fs";

export class Transcript {
  bytes = 0;
  #last = null;
  #message;
  #prompt;

  /** Where the agent keeps the project's transcripts. */
  static folder({ home, project }) {
    return home.path(`.claude/projects/${project.root.replace(/[^a-z0-9]/gi, "-")}`);
  }

  /** `now` gives each record's time. */
  constructor(sandbox, random, now = Date.now) {
    const [folder, cwd] = [Transcript.folder(sandbox), sandbox.project.root];
    Object.assign(this, { cwd, random, now, session: random.uuid() });
    fs.mkdirSync(folder, { recursive: true });
    this.path = `${folder}/${this.session}.jsonl`;
  }

  prompt(text, id = this.random.uuid()) {
    this.#prompt = id;
    this.#user(text);
  }

  reply(text) {
    this.#assistant({ type: "text", text });
  }

  /** Returns the call's id. */
  call(name, input) {
    const id = `toolu_${this.random.hex(24)}`;
    this.#assistant({ type: "tool_use", id, name, input });
    return id;
  }

  result(id, content, toolUseResult) {
    const block = { type: "tool_result", tool_use_id: id, content, is_error: false };
    this.#user([block], { toolUseResult, sourceToolAssistantUUID: this.#last });
  }

  #user(content, fields) {
    this.#message = undefined;
    const message = { role: "user", content };
    this.#append({ type: "user", promptId: this.#prompt, message, ...fields });
  }

  #assistant(block) {
    this.#message ??= {
      id: `msg_${this.random.hex(24)}`,
      type: "message",
      role: "assistant",
      model: "scripted",
      usage: {
        input_tokens: this.random.below(2000),
        cache_read_input_tokens: this.random.below(150_000),
        output_tokens: this.random.below(1000),
      },
    };
    const stop_reason = block.type === "tool_use" ? "tool_use" : null;
    const message = { ...this.#message, content: [block], stop_reason };
    this.#append({ type: "assistant", message });
  }

  #append(fields) {
    const record = {
      parentUuid: this.#last,
      isSidechain: false,
      userType: "external",
      cwd: this.cwd,
      sessionId: this.session,
      version: "2.1.358",
      gitBranch: "main",
      ...fields,
      uuid: (this.#last = this.random.uuid()),
      timestamp: new Date(this.now()).toISOString(),
    };
    const line = Buffer.from(`${JSON.stringify(record)}\n`);
    fs.appendFileSync(this.path, line);
    this.bytes += line.length;
  }
}
