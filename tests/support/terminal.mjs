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

  /** Waits for `text` to be drawn, after the last key that was sent. */
  async shows(text) {
    const drawn = () => stripVTControlCharacters(this.#started.stdout.slice(this.#seen));
    await until(`the terminal to show "${text}"`, () => drawn().includes(text)).catch((error) => {
      throw new Error(`${error.message}. It shows:\n${drawn().slice(-3000)}`);
    });
  }

  press(keys) {
    this.#seen = this.#started.stdout.length;
    this.#started.stdin.write(keys);
  }
}
