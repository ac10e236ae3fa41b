// An agent's terminal UI, in a pseudo-terminal that `script` from util-linux provides.

import { stripVTControlCharacters } from "node:util";
import { until } from "./until.mjs";

export class Terminal {
  #started;
  #seen = 0;

  constructor(sandbox, { argv, cwd, env }) {
    const words = argv.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    const command = `stty cols 120 rows 50; exec ${words.join(" ")}`;
    const options = { cwd, env: { ...env, TERM: "xterm-256color" } };
    this.#started = sandbox.start("script", ["-qec", command, "/dev/null"], options);
  }

  /**
   * Waits for `text` to be drawn, after the last key that was sent. Spaces do not count, since
   * some programs move the cursor instead.
   */
  async shows(text) {
    const drawn = () => stripVTControlCharacters(this.#started.stdout.slice(this.#seen));
    const isShown = () => drawn().replaceAll(" ", "").includes(text.replaceAll(" ", ""));
    await until(`the terminal to show "${text}"`, isShown).catch((error) => {
      throw new Error(`${error.message}. It shows:\n${drawn().slice(-3000)}`);
    });
  }

  /** Waits until the newest title that the program has given its window contains `text`. */
  async isTitled(text) {
    const title = () => this.#started.stdout.split("\x1b]0;").at(-1).split("\x07")[0];
    await until(`the title "${text}"`, () => title().includes(text));
  }

  press(keys) {
    this.#seen = this.#started.stdout.length;
    this.#started.stdin.write(keys);
  }

  /** Types a message and sends it. An Enter that came with the text would count as pasted. */
  async send(text, key = "\r") {
    this.press(text);
    await this.shows(text);
    this.press(key);
  }

  ended() {
    return this.#started.exited;
  }

  /** The same for a program that takes quick typing for a paste, and draws it in pieces. */
  async paste(text, key = "\r") {
    this.press(`\x1b[200~${text}\x1b[201~`);
    await this.shows(text);
    this.press(key);
  }

  /** As when its tab is closed: the program is hung up on, and what it has detached lives on. */
  async close() {
    process.kill(this.#started.pid, "SIGKILL");
    await this.#started.exited;
  }
}
