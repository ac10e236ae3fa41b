// Turnback, shadow git and jj on the Linux tree and on a part of it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Agent } from "../agent.mjs";
import { Jujutsu, ShadowGit } from "../peers.mjs";
import { Random } from "../random.mjs";
import { atLeast, atMost, count, median, quantile, size, spread, time } from "../report.mjs";
import { firstSnapshot, hookTimes, restartTimes, snapshotTimes } from "../steps.mjs";
import { largeTree, smallTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

const HOOKS = 500;
const PEER_SNAPSHOTS = 21;
const REPEATS = 9;
const IDLE_MS = 10_000;

/** As after a clone. Earlier runs have rewritten files since git last looked. */
const REFRESH = "git status --short && sync";

export async function tree(report, { withPeers }) {
  const small = await onWorkbench(await smallTree(), async (bench) => {
    const [agent, names] = [new Agent(bench), sourceFiles(bench.project.root)];
    await firstSnapshot(bench, agent);
    const ours = await hookTimes(bench, agent, names, HOOKS);
    await bench.daemon.stop();
    return { ours, git: withPeers ? await measureGit(bench, names) : {} };
  });
  const plain = await onWorkbench(await largeTree(), measureWithoutGit);
  const plainEdit = await onWorkbench(await largeTree(), (it) => measureWithoutGit(it, "Makefile"));
  const elsewhere = await onWorkbench(await largeTree(), measureOnAnotherDisk);
  const { ours, git, jj, files } = await onWorkbench(await largeTree(), async (bench) => {
    const names = sourceFiles(bench.project.root);
    return {
      files: Number(await bench.output("git ls-files | wc -l")),

      ours: await measureTurnback(bench, names),
      git: withPeers ? await measureGit(bench, names) : {},
      jj: withPeers ? await measureJujutsu(bench, names) : {},
    };
  });

  const [hook, smallHook] = [median(ours.after), median(small.ours.after)];
  report.target(
    `Whole hook process after a shell call edits one file, ${count(files)} files`,
    spread(ours.after),
    `git ${time(git.step)}; jj ${time(jj.step)}, with Watchman ${time(jj.watched)}`,
    atLeast(70, git.step / hook, "x faster than git"),
    atLeast(10, jj.watched / hook, "x faster than jj with Watchman"),
    atMost(3, quantile(ours.after, 0.99) / hook, "x from median to p99"),
  );
  report.target(
    "The same, large tree against small",
    `${time(hook)} against ${time(smallHook)}`,
    `git ${time(git.step)} against ${time(small.git.step)}`,
    atMost(1.5, hook / smallHook, "x"),
  );
  report.target(
    "The first call's wait, and the disk after it",
    `${time(ours.first)}, ${size(ours.bytes)}`,
    `git ${time(git.first)}, ${size(git.bytes)}`,
    atLeast(25, git.first / ours.first, "x faster"),
    atMost(0.1, ours.bytes / git.bytes, "x the disk"),
  );
  for (const [where, wait] of [
    ["without git, for an edit", plainEdit],
    ["without git, for a script", plain],
    ["with the store on another disk", elsewhere],
  ]) {
    report.target(
      `The first call's wait ${where}`,
      time(wait),
      `git ${time(git.first)}`,
      atLeast(10, git.first / wait, "x faster"),
    );
  }
  report.target(
    "Rollback of 20 files",
    time(ours.rollback),
    `git ${time(git.rollback)}`,
    atLeast(10, git.rollback / ours.rollback, "x faster"),
  );
  report.target(
    "First call after a daemon restart",
    time(ours.restart),
    `one git snapshot ${time(git.step)}`,
    atMost(1, ours.restart / git.step, "x"),
  );
  report.target(
    "Daemon on the large tree",
    `${size(ours.memory.now)}, at its peak ${size(ours.memory.peak)}`,
    "",
    atMost(120, ours.memory.peak / 1e6, " MB", " MB"),
    atMost(1, ours.idle, ` ms of CPU in ${time(IDLE_MS)} idle`, " ms"),
  );
  report.other("Hook before a shell call, large tree", spread(ours.before));
  report.other(
    "Hooks at a run's start and end, large tree",
    `${time(ours.edge)}; the full scan behind them takes ${time(ours.scan)} of CPU`,
  );
}

async function measureWithoutGit(bench, name) {
  await bench.time("mv .git ../own-git");
  const wait = await firstSnapshot(bench, new Agent(bench), name);
  await bench.daemon.stop();
  await bench.time("mv ../own-git .git");
  return wait;
}

async function measureOnAnotherDisk(bench) {
  const [stores, elsewhere] = [bench.daemon.stores, fs.mkdtempSync("/dev/shm/turnback-bench-")];
  fs.mkdirSync(bench.sandbox.turnbackHome, { recursive: true, mode: 0o700 });
  fs.symlinkSync(elsewhere, stores);
  try {
    await bench.time(REFRESH);
    const wait = await firstSnapshot(bench, new Agent(bench));
    await bench.daemon.stop();
    return wait;
  } finally {
    fs.unlinkSync(stores);
    fs.rmSync(elsewhere, { recursive: true });
  }
}

async function measureTurnback(bench, names) {
  const [agent, { daemon }] = [new Agent(bench), bench];
  await bench.time(REFRESH);
  const first = await firstSnapshot(bench, agent);
  const bytes = await bench.bytesIn(daemon.stores);
  const hooks = await hookTimes(bench, agent, names, HOOKS);
  await agent.stop();

  const [random, rollbacks, edges, scans] = [new Random(4), [], [], []];
  const edge = async (hook) => {
    await daemon.settle(200);
    const scan = async () => [edges.push(await hook()), await daemon.settle(200)];
    scans.push(await daemon.processorTime(scan));
  };
  while (rollbacks.length < REPEATS) {
    await edge(() => agent.prompt());
    let checkRestored;
    const { id } = await agent.shell(() => (checkRestored = editTwenty(bench, names, random)));
    await edge(() => agent.stop());
    rollbacks.push(await bench.time(`turnback rollback ${id} --before --files-only --yes`));
    checkRestored();
  }
  // By then the daemon has stopped following the transcript, and let its spare threads go.
  await setTimeout(15_000);
  const idle = await daemon.processorTime(() => setTimeout(IDLE_MS));
  const memory = daemon.memory();

  await agent.prompt();
  const restart = median(await restartTimes(bench, agent, names, REPEATS));
  await daemon.stop();
  const medians = { rollback: median(rollbacks), edge: median(edges), scan: median(scans) };
  return { first, bytes, ...hooks, ...medians, idle, memory, restart };
}

async function measureGit(bench, names) {
  bench.undoEdits();
  await bench.warm();
  const git = await ShadowGit.create(bench);
  const [first, bytes] = [await git.snapshot(), await git.bytes()];
  await bench.time("sync");
  const step = median(await snapshotTimes(bench, git, names, PEER_SNAPSHOTS));
  const [random, rollbacks] = [new Random(4), []];
  while (rollbacks.length < REPEATS) {
    const tree = await git.tree();
    const checkRestored = editTwenty(bench, names, random);
    // As for Turnback, the call's own snapshot has been taken by the time of the rollback.
    await git.snapshot();
    rollbacks.push(await git.rollBack(tree));
    checkRestored();
  }
  return { first, bytes, step, rollback: median(rollbacks) };
}

async function measureJujutsu(bench, names) {
  bench.undoEdits();
  await bench.warm();
  const jj = await Jujutsu.create(bench);
  await jj.snapshot();
  await bench.time("sync");
  const step = median(await snapshotTimes(bench, jj, names, PEER_SNAPSHOTS));
  bench.undoEdits();
  await jj.useWatchman();
  const watched = median(await snapshotTimes(bench, jj, names, PEER_SNAPSHOTS));
  await jj.remove();
  return { step, watched };
}

/** Returns a check that the files are as they were. */
function editTwenty(bench, names, random) {
  const chosen = new Set();
  while (chosen.size < 20) chosen.add(random.pick(names));
  const read = () => [...chosen].map((name) => bench.project.read(name));
  const before = read();
  for (const name of chosen) bench.editLine(name, random);
  return () => assert.deepEqual(read(), before);
}
