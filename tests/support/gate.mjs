// A program named `gate` that waits until the test lets it end, so that a command lasts as long as needed.

import fs from "node:fs";
import { until } from "./until.mjs";

export class Gate {
  #folder;

  constructor(sandbox) {
    this.#folder = sandbox.folder("gate");
    this.program = this.#folder.path("gate");
    const script = `#!/bin/sh\ncd '${this.#folder.root}'\n: > reached\nuntil [ -e open ]; do sleep 0.05; done\n`;
    fs.writeFileSync(this.program, script, { mode: 0o755 });
    sandbox.addProgram("gate", this.program);
  }

  reached() {
    return until("the command to start", () => fs.existsSync(this.#folder.path("reached")));
  }

  open() {
    this.#folder.write({ open: "" });
  }
}
