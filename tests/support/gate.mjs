// Keeps an agent's shell command running for as long as a test needs it to.

import { randomUUID } from "node:crypto";
import { until } from "./until.mjs";

export class Gate {
  #folder;

  constructor(sandbox) {
    this.#folder = sandbox.folder(`gates/${randomUUID()}`);
    this.#folder.write({
      wait: `cd '${this.#folder.root}'; : > reached; until [ -e open ]; do sleep 0.05; done\n`,
    });
    // A command that has left its agent's process tree ends with the test too.
    sandbox.defer(() => this.open());
  }

  /** A shell command that ends once the gate is open. */
  get command() {
    return `sh ${this.#folder.path("wait")}`;
  }

  reached() {
    return until("the command to begin", () => this.#folder.has("reached"));
  }

  open() {
    this.#folder.write({ open: "" });
  }
}
