// The other ways to keep snapshots of a tree, each with the settings that make it fastest.

import fs from "node:fs";
import path from "node:path";
import { until } from "../support/until.mjs";

/** A second repository outside the project. Like the tools that use one, it syncs no object. */
export class ShadowGit {
  static async create(bench) {
    const git = Object.assign(new ShadowGit(), {
      bench,
      folder: bench.sandbox.home.path("shadow"),
    });
    git.command = `git --git-dir='${git.folder}' --work-tree=.`;
    await bench.time(`${git.command} init --quiet --template=`);
    await bench.time(`${git.command} config feature.manyFiles true`);
    return git;
  }

  snapshot() {
    return this.bench.time(`${this.command} add -A && ${this.command} write-tree`);
  }

  /** The same, which gives the tree's id in place of the time. */
  tree() {
    return this.bench.output(`${this.command} add -A && ${this.command} write-tree`);
  }

  /** With the snapshot that makes it safe. */
  async rollBack(tree) {
    const safety = await this.snapshot();
    return safety + (await this.bench.time(`${this.command} read-tree --reset -u ${tree}`));
  }

  /** Git finds good deltas only along a history, so the trees become one first. */
  async pack(trees) {
    const identity = "-c user.name=Test -c user.email=test@example.invalid";
    const commit = `${this.command} ${identity} commit-tree -m step $tree \${last:+-p $last}`;
    await this.bench.output(
      `set -e; last=$(${this.command} rev-parse --quiet --verify HEAD || true)
       for tree in ${trees.join(" ")}; do last=$(${commit}); done
       ${this.command} update-ref HEAD $last; ${this.command} gc --quiet --prune=now`,
    );
  }

  bytes() {
    return this.bench.bytesIn(this.folder);
  }
}

export class Jujutsu {
  #options = "--config snapshot.max-new-file-size=64MiB";

  static async create(bench) {
    const jj = Object.assign(new Jujutsu(), { bench });
    bench.sandbox.home.write({
      ".config/jj/config.toml": 'user = { name = "Test", email = "test@example.invalid" }\n',
    });
    // jj refuses to start beside a repository, and sharing it would slow each snapshot down.
    await bench.time("mv .git ../own-git");
    await bench.time(`jj ${jj.#options} git init --no-colocate --quiet`);
    return jj;
  }

  snapshot() {
    return this.bench.time(`${this.socket ?? ""} jj ${this.#options} util snapshot --quiet`);
  }

  async useWatchman() {
    const { sandbox, project } = this.bench;
    const folder = sandbox.folder("watchman").root;
    project.write({ ".watchmanconfig": '{"ignore_dirs": [".git", ".jj"]}' });
    const files = ["sockname", "statefile", "logfile", "pidfile"];
    const options = files.map((name) => `--${name}=${path.join(folder, name)}`);
    this.watchman = sandbox.start("watchman", ["--foreground", ...options]);
    await until("Watchman to listen", () => fs.existsSync(path.join(folder, "sockname")));
    this.socket = `WATCHMAN_SOCK='${path.join(folder, "sockname")}'`;
    this.#options += " --config fsmonitor.backend=watchman";
    // Without Watchman, jj would quietly scan.
    await this.bench.time(`${this.socket} jj ${this.#options} debug watchman query-clock`);
    await this.snapshot();
  }

  async remove() {
    if (this.watchman) await this.bench.sandbox.kill([this.watchman.pid]);
    await this.bench.time("rm -rf .jj .watchmanconfig && mv ../own-git .git");
  }
}

/** It reads a command before that runs, and copies what it may destroy. */
export class Doover {
  #calls = 0;

  constructor(bench) {
    this.bench = bench;
  }

  /** The time of its hook before `command`, which is then not run. */
  before(command) {
    const { project, home } = this.bench.sandbox;
    const call = { tool_name: "Bash", tool_use_id: `${this.#calls++}`, tool_input: { command } };
    const event = { session_id: "bench", cwd: project.root, hook_event_name: "PreToolUse" };
    home.write({ "event.json": JSON.stringify({ ...event, ...call }) });
    return this.bench.time(`doover hook pre <'${home.path("event.json")}'`);
  }
}
