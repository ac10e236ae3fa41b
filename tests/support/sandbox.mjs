// The only way for a test to start a process; ESLint refuses the others.
//
// Turnback reads agents' transcripts and edits their settings, so nothing may ever see the real
// home. A process gets an environment built from nothing, in which every home is a temporary
// folder. When the test ends, so do its processes and its daemon.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Folder } from "./folder.mjs";
import { tool } from "./tools.mjs";
import { until } from "./until.mjs";

export class Sandbox {
  #variables = {};
  #running = new Set();
  #cleanups = [];

  /** Lives as long as the test `t`. */
  constructor(t, { turnback = tool("turnback") } = {}) {
    this.name = t.name;
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "turnback-")));
    this.home = this.folder("home");
    this.project = this.folder("home/shop");
    this.turnbackHome = this.home.path(".turnback");
    this.folder("tmp");
    this.folder("bin");
    this.addProgram("turnback", turnback);
    // VS Code and agents ask a login shell for its environment, and /etc/profile replaces PATH.
    this.home.write({ ".profile": `export PATH='${this.#environment().PATH}'\n` });
    t.after(() => this.#end());
  }

  folder(name) {
    return new Folder(path.join(this.root, name));
  }

  addProgram(name, file) {
    fs.symlinkSync(file, path.join(this.root, "bin", name));
  }

  /** It is back at the end, when it may be needed to clean up. */
  removeProgram(name) {
    const link = path.join(this.root, "bin", name);
    const file = fs.readlinkSync(link);
    fs.unlinkSync(link);
    this.defer(() => this.addProgram(name, file));
  }

  /** For every process started from now on. The homes and PATH cannot be replaced. */
  addVariables(variables) {
    Object.assign(this.#variables, variables);
  }

  /** Runs at the end, the newest first, before any process is ended. */
  defer(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  #environment(extra) {
    return {
      LANG: "C.UTF-8",
      SHELL: "/bin/bash",
      ...this.#variables,
      ...extra,
      HOME: this.home.root,
      TURNBACK_HOME: this.turnbackHome,
      TMPDIR: path.join(this.root, "tmp"),
      PATH: `${path.join(this.root, "bin")}:/usr/bin:/bin`,
    };
  }

  /**
   * `stdout` and `stderr` of the result grow as the process writes. `exited` gives its code.
   * `onOutput` takes the place of `stdout`.
   */
  start(program, args, { cwd = this.project.root, env = {}, onOutput } = {}) {
    assert.ok(cwd.startsWith(this.root + path.sep), `${cwd} is outside the sandbox`);
    const child = spawn(program, args, { cwd, env: this.#environment(env) });
    const started = { pid: child.pid, stdin: child.stdin, stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", onOutput ?? ((text) => (started.stdout += text)));
    child.stderr.setEncoding("utf8").on("data", (text) => (started.stderr += text));
    started.exited = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve(code ?? signal));
    });
    child.on("spawn", () => this.#running.add(child.pid));
    child.on("exit", () => this.#running.delete(child.pid));
    return started;
  }

  /** Runs a program to its end, and fails unless it exits with `code`. */
  async run(program, args, { code = 0, ...options } = {}) {
    const started = this.start(program, args, options);
    started.stdin.end();
    const actual = await started.exited;
    const said = `${started.stdout}\n${started.stderr}`;
    assert.equal(actual, code, `${program} ${args.join(" ")} exited with ${actual}:\n${said}`);
    return started;
  }

  /** Runs a command that must succeed, and returns its JSON. */
  async turnback(...args) {
    return JSON.parse((await this.run("turnback", ["--json", ...args])).stdout);
  }

  /** Makes the project a git repository with everything committed. */
  async commitProject() {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    for (const args of ["init -q -b main", "add -A", "commit -q --allow-empty -m start"]) {
      await this.run("git", [...identity, ...args.split(" ")]);
    }
  }

  /** A headless Chromium that can resolve no name. */
  async browser() {
    const { chromium } = await import("playwright-core");
    const browser = await chromium.launch({
      executablePath: fs.realpathSync(tool("chromium")),
      env: this.#environment(),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    this.defer(() => browser.close());
    return browser;
  }

  /** Kills processes that were started here, and their descendants, by id. */
  async kill(pids) {
    const family = new Set(pids);
    const table = await this.#processes();
    for (const member of family) {
      for (const { pid, parent } of table) if (parent === member) family.add(pid);
    }
    for (const pid of family) {
      try {
        process.kill(pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
    const gone = async () => (await this.#processes()).every(({ pid }) => !family.has(pid));
    await until("the processes to end", gone);
  }

  async #processes() {
    const { stdout } = await this.run("ps", ["-A", "-o", "pid=,ppid=,stat="]);
    const rows = stdout.trim().split("\n");
    return rows
      .map((row) => row.trim().split(/\s+/))
      .filter(([, , state]) => !state.startsWith("Z"))
      .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
  }

  /** Those that still have this home, such as a hook that an agent started as it was killed. */
  #stragglers() {
    const hasThisHome = (pid) => {
      try {
        const variables = fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
        return variables.includes(`HOME=${this.home.root}`);
      } catch {
        // It has ended, or is another user's.
        return false;
      }
    };
    return fs.readdirSync("/proc").map(Number).filter(Boolean).filter(hasThisHome);
  }

  async #end() {
    try {
      for (const cleanup of this.#cleanups) await cleanup();
    } finally {
      // Clients go first, since any of them would start the daemon again.
      await this.kill(this.#running);
      await this.run("turnback", ["daemon", "stop"]);
      while (this.#stragglers().length > 0) await this.kill(this.#stragglers());
      if (process.env.KEEP_SANDBOX) console.log(`Kept ${this.root}`);
      else fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
    }
  }
}
