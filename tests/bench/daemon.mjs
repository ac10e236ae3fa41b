// What the sandbox's daemon uses, as the kernel counts it.

import fs from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";

export class Daemon {
  constructor(sandbox) {
    this.sandbox = sandbox;
    this.stores = path.join(sandbox.turnbackHome, "projects");
  }

  async stop() {
    await this.sandbox.run("turnback", ["daemon", "stop"]);
  }

  /** In bytes: what it holds now, and the most that it has held. */
  memory() {
    const status = fs.readFileSync(`${this.#proc()}/status`, "utf8");
    const field = (name) => 1024 * parseInt(status.split(`${name}:`)[1]);
    return { now: field("VmRSS"), peak: field("VmHWM") };
  }

  /** The peak is counted anew from what it holds now. */
  forgetPeak() {
    fs.writeFileSync(`${this.#proc()}/clear_refs`, "5");
  }

  /** The milliseconds of processor time that its threads use while `work` runs. */
  async processorTime(work) {
    const before = this.#threadTimes();
    await work();
    const used = [...this.#threadTimes()].map(([id, time]) => time - (before.get(id) ?? 0));
    return used.reduce((sum, time) => sum + time) / 1e6;
  }

  /** Waits until it has been all but idle, and off the disk, for `milliseconds`. */
  async settle(milliseconds = 1500) {
    const used = () => this.processorTime(() => setTimeout(milliseconds));
    while ((await used()) > milliseconds / 200 || this.#waitsForDisk());
  }

  #waitsForDisk() {
    return [...this.#threadFiles("stat").values()].some((stat) => stat.includes(") D "));
  }

  #threadTimes() {
    return new Map([...this.#threadFiles("schedstat")].map(([id, text]) => [id, parseInt(text)]));
  }

  #threadFiles(name) {
    const [tasks, texts] = [`${this.#proc()}/task`, new Map()];
    for (const id of fs.readdirSync(tasks)) {
      try {
        texts.set(id, fs.readFileSync(`${tasks}/${id}/${name}`, "utf8"));
      } catch (error) {
        if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
      }
    }
    return texts;
  }

  /** From the log, since asking the daemon would wake it. */
  #proc() {
    const log = fs.readFileSync(path.join(this.sandbox.turnbackHome, "daemon.log"), "utf8");
    return `/proc/${[...log.matchAll(/serving as process (\d+)/g)].at(-1)[1]}`;
  }
}
