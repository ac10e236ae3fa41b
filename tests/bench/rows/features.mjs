// Every feature at the usual size and at ten times that, by the command line and by the protocol.
//
// Each interface gets a daemon that has just started, and uses each feature once. So no time is
// that of an earlier use. The rows of large inputs also have the daemon's peak memory.

import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "../agent.mjs";
import { Editor } from "../editor.mjs";
import { Random } from "../random.mjs";
import { size, time } from "../report.mjs";
import { onWorkbench } from "../workbench.mjs";
import { BUSY_FILE, inWorkedProject, SCALES } from "../worked-in.mjs";

const [COMMAND_LINE, PROTOCOL] = ["command line", "protocol"];

/** At the usual size, in bytes. */
const [LONG_FILE, TABLE, COMMAND] = [5e6, 5e5, 6e6];

export async function features(report) {
  for (const scale of SCALES) {
    await inWorkedProject(scale, async (bench, history) => {
      for (const way of [COMMAND_LINE, PROTOCOL]) {
        const user = await User.arrive(bench, way, (name, took) =>
          report.feature(name, way, time(took)),
        );
        await looking(user, history);
        await changing(user, history);
        await user.leave();
      }
    });
    for (const way of [COMMAND_LINE, PROTOCOL]) {
      for (const measure of [longFile, tableAndCommand]) {
        await onWorkbench(undefined, (bench) =>
          measure(bench, scale, way, (name, took) =>
            report.feature(name, way, `${time(took)}, ${size(bench.daemon.memory().peak)}`),
          ),
        );
      }
    }
  }
}

async function looking(user, { session, runs, sweep }) {
  const [path, last] = [BUSY_FILE, `run:${runs}`];
  const use = user.useMethod;
  await use("Status", "status", "status");
  await use("Sessions", "sessions", "sessions");
  await user.use("Timeline, whole", "timeline", async (ask) => {
    for (const { id } of (await ask("runs", { session })).runs) {
      await ask("checkpoints", { session, parent: id });
    }
  });
  await use("One call", `show ${sweep}`, "show", { checkpoint: sweep });
  await use("A file as it was", `show run:1:${path}`, "fileAt", { checkpoint: "run:1", path });
  await use("Diff of the last run", `diff ${last}`, "diff", { checkpoint: last, patch: true });
  const sinceStart = { checkpoint: "run:1", other: "now", patch: true };
  await use("Diff of all runs", "diff run:1 now", "diff", sinceStart);
  await use("Steps since the commit", "steps", "steps");
  await use("History", "history", "history");
  const search = { filter: { text: "inode" }, page: { offset: 0, limit: 20 } };
  await use("Search", "search inode", "history", search);
  const [{ id }] = (await user.ask("history", { page: { offset: 0, limit: 1 } })).events;
  await use("One event", `event ${id}`, "event", { event: id });
  await use("Blame", `blame ${path}`, "blame", { path });
  await use("Versions", `versions ${path}`, "versions", { path });
  await use("Hunks to review", "review --list", "review");
  await use("Context", "context", "context", { session });
  const all = { format: "html", filter: { session: [session], all: true } };
  await use("Export", `export ${session} --format html --yes`, "export", all);
  await use("Verify", "verify", "verify");
}

async function changing(user, { agent, session, runs }) {
  const { bench, way } = user;
  const use = user.useMethod;
  const goBack = (name, command, request) =>
    user.use(name, `${command} --yes`, () => user.goBack({ session, ...request }));
  const redo = () => user.goBack({ form: "redo" });

  const start = { form: "rollback", checkpoint: "run:1", before: true, scope: "filesOnly" };
  const toStart = `rollback run:1 --before --files-only --session ${session}`;
  await use("Preview of a rollback", `${toStart} --dry-run`, "preview", { session, ...start });
  await goBack("Rollback of all runs", toStart, start);
  await goBack("Undo This", "redo", { form: "redo" });
  const checkpoint = `run:${runs}`;
  await goBack("Revert of the last run", `revert ${checkpoint}`, { form: "revert", checkpoint });
  await redo();
  const { id } = (await user.ask("versions", { path: BUSY_FILE })).versions.at(-2);
  await goBack("Restore of a version", `restore ${id}`, { form: "restore", checkpoint: id });
  await redo();

  const lane = way.replace(" ", "-");
  await use("New lane", `lane new ${lane}`, "newLane", { lane: { name: lane } });
  await bench.time(`sed -i '$a // ${lane}' ../shop-lanes/${lane}/src/part39/*`);
  await use("Lanes", "lane list", "lanes");
  await use("Diff of two lanes", `lane diff ${lane}`, "compare", { right: lane, patch: true });
  await goBack("Landing a lane", `lane land ${lane}`, { form: "land", lane, session: undefined });
  await redo();
  await user.use("Deleting a lane", `lane delete ${lane} --yes`, async (ask) =>
    ask("deleteLane", { lane, confirmed: (await ask("deleteLane", { lane })).losses }),
  );

  await use("Checkpoint", "checkpoint", "mark");
  await use("Continue", `continue ${checkpoint} --print`, "continue", { session, checkpoint });
  const copy = (await user.ask("sessions")).sessions.find((it) => it.id !== session).id;
  const forget = { session: copy, confirmed: true };
  await use("Forgetting a session", `forget --session ${copy} --yes`, "forget", forget);
  const path = `${lane}.env`;
  bench.project.write({ [path]: `API_KEY=${agent.random.hex(24)}\n` });
  await user.ask("mark");
  fs.rmSync(bench.project.path(path));
  await use("Forgetting a key", `forget ${path} --yes`, "forget", { path, confirmed: true });
  await use("Freeing space", "gc", "gc");
}

/** Rows of about 30 bytes, each with a random key. */
function tableRows(bytes) {
  const random = new Random(bytes);
  const row = (_, id) => `${id},${random.hex(8)},item ${random.below(1e6)},${random.below(99)}\n`;
  return Array.from({ length: bytes / 30 }, row);
}

async function longFile(bench, scale, way, note) {
  const [path, lines] = ["long.csv", tableRows(LONG_FILE * scale)];
  const edit = (...places) => {
    for (const share of places) lines[Math.floor(share * lines.length)] = `edited at ${share}\n`;
    bench.project.write({ [path]: lines.join("") });
  };
  edit();
  const agent = new Agent(bench);
  await agent.start();
  await agent.prompt();
  await agent.shell(() => edit(0.01, 0.99), path);
  await agent.stop();
  edit(0.5);
  await bench.sandbox.turnback("checkpoint");

  const user = await User.arrive(bench, way, note);
  const use = user.useMethod;
  const long = "two edits in a file of 5 and 50 MB";
  await use(`Diff of ${long}`, "diff run:1", "diff", { checkpoint: "run:1", patch: true });
  const everything = { format: "markdown", filter: { all: true } };
  await use(`Export of ${long}`, "export --all --yes", "export", everything);
  await use(`Hunks of ${long}`, "review --list", "review");
  const revert = { form: "revert", checkpoint: "run:1" };
  await user.use(`Revert of ${long}, merged`, "revert run:1 --yes", () => user.goBack(revert));
  assert.deepEqual(bench.project.read(path).match(/edited at .*/g), ["edited at 0.5"]);
  await user.leave();
}

async function tableAndCommand(bench, scale, way, note) {
  const [path, table] = ["table.csv", tableRows(TABLE * scale).join("")];
  bench.project.write({ [path]: table });
  const agent = new Agent(bench);
  await agent.start();
  await agent.prompt();
  await agent.read(path, table.slice(0, 30_000));
  await agent.stop();

  const user = await User.arrive(bench, way, note);
  const [name, forget] = ["Forgetting a table of 0.5 and 5 MB", { path, confirmed: true }];
  await user.useMethod(name, `forget ${path} --yes`, "forget", forget);
  await user.leave();
  if (way !== COMMAND_LINE) return;

  await agent.prompt();
  const command = `cat >/dev/null <<END\n${tableRows(COMMAND * scale).join("")}END`;
  bench.daemon.forgetPeak();
  const { before, after } = await agent.command(command, () => {});
  await agent.stop();
  await bench.daemon.settle();
  note("Both hooks of a shell command of 6 and 60 MB", before + after);
}

/** Uses features through one interface. */
class User {
  #editor;
  #note;

  /** `note` gets each feature's name and time. */
  static async arrive(bench, way, note) {
    await bench.daemon.stop();
    const user = Object.assign(new User(), { bench, way });
    [user.#editor, user.#note] = [await Editor.connect(bench.sandbox), note];
    await user.ask("open");
    await bench.daemon.settle();
    return user;
  }

  ask = (method, params) =>
    this.#editor.request(`turnback/${method}`, { folder: this.bench.project.root, ...params });

  async goBack(fields) {
    const request = { folder: this.bench.project.root, ...fields };
    const preview = await this.ask("preview", request);
    assert.ok(preview.effective && !preview.partial, JSON.stringify(fields));
    return this.ask("apply", { request, preview: preview.id });
  }

  /** `requests` does by the protocol what `command` does. */
  async use(name, command, requests) {
    this.bench.daemon.forgetPeak();
    if (this.way === COMMAND_LINE) {
      return this.#note(name, await this.bench.time(`turnback ${command}`));
    }
    const began = performance.now();
    await requests(this.ask);
    this.#note(name, performance.now() - began);
  }

  useMethod = (name, command, method, params) =>
    this.use(name, command, (ask) => ask(method, params));

  leave() {
    return this.#editor.close();
  }
}
