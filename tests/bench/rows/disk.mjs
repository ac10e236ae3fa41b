// What 1,000 one-line edits of one file add to the disk.

import fs from "node:fs";
import { Agent } from "../agent.mjs";
import { ShadowGit } from "../peers.mjs";
import { Random } from "../random.mjs";
import { atMost, size } from "../report.mjs";
import { firstSnapshot } from "../steps.mjs";
import { smallTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

const STEPS = 1000;
const STEPS_IN_A_RUN = 20;

export async function disk(report, { withPeers }) {
  const [ours, git] = await onWorkbench(await smallTree(), async (bench) => {
    const distance = (name) => Math.abs(fs.statSync(bench.project.path(name)).size - 100_000);
    const [name] = sourceFiles(bench.project.root).sort((a, b) => distance(a) - distance(b));
    return [await measureTurnback(bench, name), withPeers ? await measureGit(bench, name) : {}];
  });
  report.target(
    "Disk per one-line edit of a 100 KB file, over 1,000 steps",
    size(ours),
    `git ${size(git.loose)} loose, ${size(git.packed)} after \`git gc\``,
    atMost(1.5, ours / 1000, " KB", " KB"),
  );
}

async function measureTurnback(bench, name) {
  const [agent, random] = [new Agent(bench), new Random(5)];
  // A daemon that stops leaves no write-ahead log, whose size does not depend on the steps.
  const bytes = async () => {
    await agent.stop();
    await bench.daemon.settle(5000);
    await bench.daemon.stop();
    return bench.bytesIn(bench.daemon.stores);
  };
  await firstSnapshot(bench, agent);
  const before = await bytes();
  let call;
  for (let step = 0; step < STEPS; step++) {
    if (step % STEPS_IN_A_RUN === 0) {
      if (step > 0) await agent.stop();
      await agent.prompt();
    }
    call = await agent.shell(() => bench.editLine(name, random), name);
  }
  const after = await bytes();
  await agent.check(call.id, 1);
  await bench.daemon.stop();
  return (after - before) / STEPS;
}

async function measureGit(bench, name) {
  bench.undoEdits();
  const [git, random, trees] = [await ShadowGit.create(bench), new Random(5), []];
  await git.pack([await git.tree()]);
  const before = await git.bytes();
  while (trees.length < STEPS) {
    bench.editLine(name, random);
    trees.push(await git.tree());
  }
  const loose = ((await git.bytes()) - before) / STEPS;
  await git.pack(trees);
  return { loose, packed: ((await git.bytes()) - before) / STEPS };
}
