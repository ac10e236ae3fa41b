// A sandbox with the measured programs in it, and a tree as its project.

import fs from "node:fs";
import path from "node:path";
import { Sandbox } from "../support/sandbox.mjs";
import { Daemon } from "./daemon.mjs";
import { Stopwatch } from "./stopwatch.mjs";

export const FOLDER = process.env.TURNBACK_BENCH_FOLDER;

/**
 * `tree` is moved in and back, since a copy of gigabytes would still be on its way to the disk
 * during the measurement. After a failure it is not moved back, so the next run makes a new one.
 */
export async function onWorkbench(tree, work) {
  let end;
  const test = { name: "bench", after: (cleanup) => (end = cleanup) };
  const sandbox = new Sandbox(test, { turnback: path.join(FOLDER, "turnback") });
  try {
    if (tree) fs.renameSync(tree, sandbox.project.root);
    const bench = new Workbench(sandbox);
    await bench.warm();
    const result = await work(bench);
    await bench.daemon.stop();
    bench.undoEdits();
    if (tree) fs.renameSync(sandbox.project.root, tree);
    fs.mkdirSync(sandbox.project.root, { recursive: true });
    return result;
  } finally {
    await end();
  }
}

class Workbench {
  #originals = new Map();

  constructor(sandbox) {
    for (const program of ["git", "jj", "watchman", "rg", "jq", "doover"]) {
      sandbox.addProgram(program, fs.realpathSync(path.join(FOLDER, "peers/bin", program)));
    }
    this.sandbox = sandbox;
    this.project = sandbox.project;
    this.stopwatch = new Stopwatch(sandbox);
    this.daemon = new Daemon(sandbox);
  }

  /** The milliseconds that a shell command takes. */
  time(command) {
    return this.stopwatch.time(command);
  }

  async output(command) {
    return (await this.sandbox.run("bash", ["-c", command])).stdout.trim();
  }

  /** Reads a folder into the page cache and flushes what was written, so that each tool starts alike. */
  warm(folder = ".") {
    const files = `find '${folder}' -name .git -prune -o -type f -print0`;
    return this.time(`${files} | xargs -0 -r -P 8 cat && sync`);
  }

  /** The space that a folder takes on disk, in whole blocks. A hard link to a file takes none. */
  async bytesIn(folder) {
    const blocks = `find '${folder}' '(' -type d -o -links 1 ')' -printf '%b\\n'`;
    return 512 * parseInt(await this.output(`${blocks} | awk '{ sum += $1 } END { print sum }'`));
  }

  /** Replaces a random line of a file, in place. */
  editLine(name, random) {
    const file = this.project.path(name);
    const lines = fs.readFileSync(file, "latin1").split("\n");
    if (!this.#originals.has(file)) this.#originals.set(file, lines.join("\n"));
    const [number, text] = [random.below(lines.length) + 1, `\tstate_${random.hex(8)} = 0;`];
    lines[number - 1] = text;
    fs.writeFileSync(file, lines.join("\n"), "latin1");
  }

  undoEdits() {
    for (const [file, text] of this.#originals) fs.writeFileSync(file, text, "latin1");
    this.#originals.clear();
  }
}
