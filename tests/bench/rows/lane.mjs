// A new lane of the large tree, beside a worktree that git makes.

import assert from "node:assert/strict";
import { Agent } from "../agent.mjs";
import { atLeast, median, time } from "../report.mjs";
import { firstSnapshot } from "../steps.mjs";
import { largeTree } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

/** Both sides vary by a factor of two, with how quickly the machine gives out memory. */
const ROUNDS = 3;

export async function lane(report, { withPeers }) {
  await onWorkbench(await largeTree(), async (bench) => {
    // Other groups have edited files and put them back, which an editor's git would have noticed.
    await bench.time("git status --short");
    const agent = new Agent(bench);
    await firstSnapshot(bench, agent);
    await agent.stop();
    await bench.daemon.settle();

    const measure = async (command) => {
      await bench.warm(".git/objects");
      await bench.warm();
      return bench.time(command);
    };
    const [ourTimes, gitTimes] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      ourTimes.push(await measure(`turnback lane new ours-${round}`));
      assert.equal(await bench.output(`git -C ../shop-lanes/ours-${round} status --short`), "");
      await bench.daemon.settle();
      const add = `git worktree add -q --detach ../shop-lanes/git-${round}`;
      if (withPeers) gitTimes.push(await measure(add));
      await bench.daemon.settle();
    }
    await bench.daemon.stop();
    await bench.time("rm -rf ../shop-lanes && git worktree prune");
    await bench.time("git branch --list 'ours-*' | xargs git branch --delete --force");
    const [ours, git] = [median(ourTimes), withPeers ? median(gitTimes) : undefined];
    report.target(
      "`lane new` on the large tree",
      `${time(ours)}, the first ${time(ourTimes[0])}`,
      `\`git worktree add\` ${time(git)}`,
      atLeast(2, git / ours, "x faster"),
    );
  });
}
