// A call that fills an ignored folder, as `npm install` or a build does.

import { Agent } from "../agent.mjs";
import { size, time } from "../report.mjs";
import { firstSnapshot } from "../steps.mjs";
import { manyFiles, smallTree } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

export async function build(report) {
  const packages = await manyFiles(50_000);
  await onWorkbench(await smallTree(), async (bench) => {
    const [agent, { daemon }] = [new Agent(bench), bench];
    const bytes = () => bench.output(`stat --format=%s '${daemon.stores}'/*/store.sqlite`);
    await firstSnapshot(bench, agent);
    const before = await bytes();
    let call;
    const used = await daemon.processorTime(async () => {
      const install = `mkdir node_modules && cp -r '${packages}'/* node_modules`;
      call = await agent.shell(() => bench.time(install));
    });
    await daemon.stop();
    report.other(
      "A call writes 50,000 files into `node_modules`",
      `hook ${time(call.after)}, ${time(used)} of the daemon's CPU, ${size((await bytes()) - before)} stored`,
    );
    await bench.time("rm -r node_modules");
  });
}
