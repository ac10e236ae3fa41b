// Keeps an agent's shell command running for as long as a test needs it to.
// A sandbox's first gate is also on its PATH, as `gate`.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { until } from "./until.mjs";

export class Gate {
  #sandbox;
  #folder;
  #name = `gate${randomUUID().slice(0, 8)}`;

  constructor(sandbox) {
    this.#sandbox = sandbox;
    this.#folder = sandbox.folder(`tmp/${this.#name}`);
    this.#folder.write({
      [this.#name]:
        `#!/bin/sh\ncd '${this.#folder.root}'; : > reached; until [ -e open ]; do sleep 0.05; done\n`,
    });
    this.program = this.#folder.path(this.#name);
    fs.chmodSync(this.program, 0o755);
    if (!sandbox.folder("bin").has("gate")) sandbox.addProgram("gate", this.program);
    // A command that has left its agent's process tree ends with the test too.
    sandbox.defer(() => this.open());
  }

  /** A shell command that ends once the gate is open. Each has a name of its own. */
  get command() {
    return this.program;
  }

  reached() {
    return until("the command to begin", () => this.#folder.has("reached"));
  }

  /** Whether a process is still running the command. */
  async isWaitedAt() {
    const { stdout } = await this.#sandbox.run("ps", ["-A", "-ww", "-o", "args="]);
    return stdout.includes(this.command);
  }

  /** Waits until the command line that holds the command has ended. */
  left() {
    return until("the command to end", async () => !(await this.isWaitedAt()));
  }

  open() {
    this.#folder.write({ open: "" });
  }
}
