// A new lane of the large tree, beside a worktree that git makes.

import assert from "node:assert/strict";
import { Agent } from "../agent.mjs";
import { atLeast, time } from "../report.mjs";
import { firstSnapshot } from "../steps.mjs";
import { largeTree } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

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
    const ours = await measure("turnback lane new ours");
    assert.equal(await bench.output("git -C ../shop-lanes/ours status --short"), "");
    await bench.daemon.stop();
    const git = withPeers
      ? await measure("git worktree add -q -b git ../shop-lanes/git")
      : undefined;
    await bench.time("rm -rf ../shop-lanes && git worktree prune");
    await bench.time(`git branch --delete --force ours ${withPeers ? "git" : ""}`);
    report.target(
      "`lane new` on the large tree",
      time(ours),
      `\`git worktree add\` ${time(git)}`,
      atLeast(2, git / ours, "x faster"),
    );
  });
}
