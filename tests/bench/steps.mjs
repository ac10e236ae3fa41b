// The steps that every tool is timed on.

import { setTimeout } from "node:timers/promises";
import { Random } from "./random.mjs";

/** Commands take a while, so a hook may meet any phase of the daemon's background work. */
const LONGEST_PAUSE_MS = 50;

/** Gives `record` a function that pauses and edits one of the files, `count` times. */
export async function steps(bench, names, count, record, seed = 2) {
  const [random, results] = [new Random(seed), []];
  while (results.length < count) {
    const name = random.pick(names);
    const edit = async () => {
      await setTimeout(random.below(LONGEST_PAUSE_MS));
      bench.editLine(name, random);
    };
    results.push(await record(edit, name));
  }
  return results;
}

/** The times of the hooks before and after each step. */
export async function hookTimes(bench, agent, names, count, seed) {
  const calls = await steps(bench, names, count, (edit, name) => agent.shell(edit, name), seed);
  await agent.check(calls.at(-1).id, 1);
  return { before: calls.map((call) => call.before), after: calls.map((call) => call.after) };
}

export function snapshotTimes(bench, peer, names, count) {
  return steps(bench, names, count, (edit) => edit().then(() => peer.snapshot()));
}

/** Starts a session and a run. Gives the time until a script can go ahead, or an edit of the file `name`. */
export async function firstSnapshot(bench, agent, name) {
  const began = performance.now();
  await agent.start();
  await agent.prompt();
  let ready;
  await agent.shell(async () => {
    // A hook gives up after 30 s, and `status` waits until the snapshot is really done.
    if (performance.now() - began > 30_000) await bench.sandbox.turnback("status");
    ready = performance.now();
  }, name);
  await bench.daemon.settle();
  return ready - began;
}

/** The times of the first hook after the daemon has stopped, with a file edited meanwhile. */
export function restartTimes(bench, agent, names, count) {
  const restart = async (edit, name) => {
    await bench.daemon.stop();
    await edit();
    const call = await agent.shell(edit, name);
    await agent.check(call.id, 1);
    return call.before;
  };
  return steps(bench, names, count, restart, 3);
}
