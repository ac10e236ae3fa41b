// Ten times as many files.

import { Agent } from "../agent.mjs";
import { median, size, time } from "../report.mjs";
import { firstSnapshot, hookTimes, restartTimes } from "../steps.mjs";
import { manyFiles, nameOfFile } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

export async function files(report) {
  const results = [await measure(50_000), await measure(500_000)];
  const both = (name, show = time) => results.map((result) => show(result[name])).join(", ");
  report.other("50,000 and 500,000 small files: first snapshot", both("first"));
  report.other("The same: hook after a shell call", both("hook"));
  report.other("The same: first call after a restart", both("restart"));
  report.other("The same: daemon's peak memory", both("memory", size));
}

async function measure(count) {
  return onWorkbench(await manyFiles(count), async (bench) => {
    const agent = new Agent(bench);
    const names = Array.from({ length: count }, (_, number) => nameOfFile(number));
    const first = await firstSnapshot(bench, agent);
    const hook = median((await hookTimes(bench, agent, names, 101)).after);
    const memory = bench.daemon.memory().peak;
    return { first, hook, memory, restart: median(await restartTimes(bench, agent, names, 3)) };
  });
}
