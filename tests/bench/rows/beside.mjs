// Hooks on a large store: idle, and while git, a lane, `gc` and `forget` work beside them.

import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "../agent.mjs";
import { atMost, median, quantile, size, spread, time } from "../report.mjs";
import { firstSnapshot, steps } from "../steps.mjs";
import { smallTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

const STORE_MB = Number(process.env.TURNBACK_BENCH_STORE_MB ?? 1000);
const MB_IN_A_SNAPSHOT = 100;

/** Each command is repeated until this many hooks have run beside it. */
const HOOKS = 600;

export async function beside(report) {
  const tree = await smallTree();
  await onWorkbench(undefined, async (bench) => {
    // A clone, since lanes leave their records in the repository.
    await bench.time(`git clone --quiet '${tree}' .`);
    const bytes = await fillStore(bench);
    const [agent, names] = [new Agent(bench), sourceFiles(bench.project.root)];
    await firstSnapshot(bench, agent);
    let seed = 0;
    const call = async () => {
      const [made] = await steps(bench, names, 1, (edit, name) => agent.shell(edit, name), ++seed);
      return made;
    };
    const idle = [];
    while (idle.length < HOOKS) idle.push(...hooksOf(await call()));

    const measure = async (what, prepare) => {
      const [hooks, durations] = [[], []];
      while (hooks.length < HOOKS) {
        const command = await prepare(durations.length);
        let isRunning = true;
        const timed = bench.time(`turnback ${command}`).finally(() => (isRunning = false));
        const calls = [];
        while (isRunning) calls.push(await call());
        durations.push(await timed);
        hooks.push(...calls.flatMap(hooksOf));
        for (const { id } of [calls[0], calls.at(-1)]) await agent.check(id, 1);
      }
      const slowest = `slowest ${time(Math.max(...hooks))}`;
      report.target(
        `Hook during ${what}, store of ${size(bytes)}`,
        `${spread(hooks)}, ${slowest}; the command takes ${time(median(durations))}`,
        `idle ${spread(idle)}`,
        atMost(3, quantile(hooks, 0.99) / quantile(idle, 0.99), "x idle at p99"),
      );
      return median(durations);
    };
    await measure("`gc`", () => "gc");
    await measure("`forget`", async (round) => {
      const secret = `API_KEY=zq81xw47kv93jm25-${round}\n`;
      await agent.shell(() => bench.project.write({ secret }), "secret");
      await agent.read("secret", secret);
      await agent.shell(() => fs.rmSync(bench.project.path("secret")), "secret");
      return "forget secret --yes";
    });
    await measure("`lane new`", () => "lane new");
    await bench.time("git config filter.slow.smudge 'sleep 10; cat'");
    await bench.time("echo '/kernel/fork.c filter=slow' >>.git/info/attributes");
    const checkout = await measure("a slow checkout", () => "lane new --commit HEAD");
    assert.ok(checkout >= 10_000, "The checkout was not slow");
    assert.equal((await bench.sandbox.turnback("verify")).fault ?? null, null);
  });
}

const hooksOf = ({ before, after }) => [before, after];

/** With earlier versions of files of 16 KB that do not compress. Gives the store's size. */
async function fillStore(bench) {
  for (let filled = 0; filled < STORE_MB; filled += MB_IN_A_SNAPSHOT) {
    const megabytes = Math.min(MB_IN_A_SNAPSHOT, STORE_MB - filled);
    const split = `split --bytes=16KB --suffix-length=4 - data/${filled}-`;
    await bench.time("rm -rf data && mkdir data");
    await bench.time(`head --bytes=${megabytes}MB /dev/urandom | ${split} && turnback checkpoint`);
  }
  await bench.time("rm -r data && turnback checkpoint && sync");
  await bench.daemon.settle();
  return (await bench.sandbox.turnback("status")).storeBytes;
}
