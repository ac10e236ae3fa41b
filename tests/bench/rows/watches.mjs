// The large tree with too few inotify watches.

import assert from "node:assert/strict";
import { Agent } from "../agent.mjs";
import { spread } from "../report.mjs";
import { firstSnapshot, hookTimes } from "../steps.mjs";
import { largeTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

export async function watches(report) {
  await onWorkbench(await largeTree(), async (bench) => {
    // A user namespace has a limit of its own, so the machine's stays as it is.
    const limited = "echo 1000 >/proc/sys/user/max_inotify_watches && turnback status";
    await bench.time(`unshare --user --map-root-user sh -c '${limited}'`);
    const agent = new Agent(bench);
    await firstSnapshot(bench, agent);
    const { after } = await hookTimes(bench, agent, sourceFiles(bench.project.root), 21);
    const { watcher, watcherMessage } = await bench.sandbox.turnback("status");
    assert.equal(watcher, "scanning");
    report.other(
      "Large tree with only 1,000 inotify watches: hook after a shell call",
      `${spread(after)}; \`status\` says “${watcherMessage}”`,
    );
  });
}
