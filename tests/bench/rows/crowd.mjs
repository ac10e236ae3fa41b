// Eight agents in one folder.

import { Agent } from "../agent.mjs";
import { spread } from "../report.mjs";
import { firstSnapshot, steps } from "../steps.mjs";
import { smallTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

const AGENTS = 8;
const STEPS = 200;

export async function crowd(report) {
  const calls = await onWorkbench(await smallTree(), async (bench) => {
    const names = sourceFiles(bench.project.root);
    const agents = Array.from({ length: AGENTS }, (_, seed) => new Agent(bench, 10 + seed));
    for (const agent of agents) await firstSnapshot(bench, agent);
    const work = (agent, seed) =>
      steps(bench, names, STEPS, (edit, name) => agent.shell(edit, name), 20 + seed);
    return (await Promise.all(agents.map(work))).flat();
  });
  report.other(
    "Eight agents in one folder, each making about 30 calls a second: hook after a shell call",
    spread(calls.map((call) => call.after)),
  );
}
