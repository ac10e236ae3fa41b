// Times whole processes from a waiting shell. Node itself takes longer to start one than a hook runs.

import assert from "node:assert/strict";

export class Stopwatch {
  #shell;
  #heard = "";
  #answer;

  constructor(sandbox) {
    this.#shell = sandbox.start("bash", [], { onOutput: (text) => this.#hear(text) });
  }

  /** In milliseconds. The command must succeed, and its output is dropped. */
  async time(command) {
    const answer = new Promise((resolve) => (this.#answer = resolve));
    this.#shell.stdin.write(
      `{ began=$EPOCHREALTIME; ${command}; code=$? ended=$EPOCHREALTIME; } </dev/null >/dev/null; ` +
        "echo $code ${began/./} ${ended/./}\n",
    );
    const [code, began, ended] = (await answer).split(" ").map(Number);
    assert.equal(code, 0, `${command} exited with ${code}:\n${this.#shell.stderr}`);
    return (ended - began) / 1000;
  }

  #hear(text) {
    this.#heard += text;
    if (!this.#heard.endsWith("\n")) return;
    this.#answer(this.#heard);
    this.#heard = "";
  }
}
