// A repository that an agent has worked in, at the usual size or a multiple of it.

import { Agent } from "./agent.mjs";
import { Editor } from "./editor.mjs";
import { Random } from "./random.mjs";
import { Corpus, smallTree } from "./trees.mjs";
import { onWorkbench } from "./workbench.mjs";

export const SCALES = [1, 10];

/** At the usual size. The last run is one command that edits `SWEPT` files. */
const [FILES, RUNS, SWEPT] = [500, 20, 100];

/** Every run edits it. */
export const BUSY_FILE = "src/busy.c";

/** Gives `work` the bench, and what it needs to know of the session. */
export async function inWorkedProject(scale, work) {
  const code = new Corpus(await smallTree(), "fs", ".c");
  return onWorkbench(undefined, async (bench) => {
    const random = new Random(11);
    const name = (_, number) => `src/part${number % 40}/file${number}.c`;
    const names = Array.from({ length: FILES * scale }, name);
    for (const name of names) bench.project.write({ [name]: code.passage(random, 4000) });
    const parts = Array.from({ length: 5 * scale }, () => code.passage(random, 4000));
    bench.project.write({ [BUSY_FILE]: parts.join("") });
    await bench.time("git init -q -b main && git config user.name a && git config user.email a");
    await bench.time("git add -A && git -c gc.auto=0 commit -qm Start");

    const agent = new Agent(bench);
    agent.shortcut = await Editor.connect(bench.sandbox);
    await agent.start();
    const runs = RUNS * scale;
    for (let run = 1; run < runs; run++) {
      await agent.prompt(`Tidy the inode code, part ${run}`);
      for (const name of [random.pick(names), BUSY_FILE]) {
        await agent.read(name, code.passage(random, 2000));
        await agent.shell(() => bench.editLine(name, random), name);
      }
      await agent.stop();
    }
    await agent.prompt("Rename the state everywhere");
    const swept = names.slice(0, SWEPT * scale);
    const sweep = await agent.shell(() => swept.forEach((name) => bench.editLine(name, random)));
    await agent.stop();
    await agent.shortcut.close();
    agent.shortcut = undefined;
    await bench.daemon.settle();
    const [{ id: session }] = (await bench.sandbox.turnback("sessions")).sessions;
    return work(bench, { agent, session, runs, sweep: sweep.id });
  });
}
