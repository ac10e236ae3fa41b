// Shell calls on the large tree with a watcher whose events come late, as on macOS and Windows.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Agent } from "../agent.mjs";
import { Random } from "../random.mjs";
import { atMost, median, time } from "../report.mjs";
import { firstSnapshot } from "../steps.mjs";
import { largeTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

/** How many of each kind there are among the 29 commands of 14 public transcripts. */
const MIX = [
  { times: 13, command: "git log --oneline -5; grep -rn spin_lock kernel | head", reads: true },
  { times: 8, command: "make -j2 2>&1 | tail -20" },
  { times: 6, command: "python3 scripts/update.py", edits: true },
  { times: 2, command: "mkdir -p kernel" },
];

/** Quicker than a model answers. */
const THINKING_MS = 500;

export async function scans(report) {
  await onWorkbench(await largeTree(), async (bench) => {
    bench.sandbox.addVariables({ TURNBACK_TEST_WATCHER: "late" });
    const [agent, names] = [new Agent(bench), sourceFiles(bench.project.root)];
    await firstSnapshot(bench, agent);
    assert.match((await bench.sandbox.turnback("status")).watcherMessage, /scanning/);

    const [random, calls] = [new Random(5), []];
    const left = MIX.flatMap((kind) => Array(kind.times).fill(kind));
    while (left.length > 0) {
      const [kind] = left.splice(random.below(left.length), 1);
      const work = () => kind.edits && bench.editLine(random.pick(names), random);
      calls.push({ ...kind, ...(await agent.command(kind.command, work)) });
      await setTimeout(THINKING_MS);
    }
    const scripts = calls.filter((call) => call.edits);
    for (const { id } of scripts) await agent.check(id, 1);

    const wait = (call) => call.before + call.after;
    const mean = calls.map(wait).reduce((sum, one) => sum + one) / calls.length;
    const reader = median(calls.filter((call) => call.reads).map(wait));
    const twoScans = 2 * median(scripts.map((call) => call.before));
    report.target(
      "Both hooks of a shell call without inotify, over a mix of commands",
      `${time(mean)} on average, ${time(reader)} for a reader`,
      `two scans ${time(twoScans)}`,
      atMost(0.33, mean / twoScans, "x"),
    );
  });
}
