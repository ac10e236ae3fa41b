// What it costs to protect ignored data, beside the small tree.

import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "../agent.mjs";
import { Doover } from "../peers.mjs";
import { Random } from "../random.mjs";
import { atLeast, atMost, count, median, size, time } from "../report.mjs";
import { firstSnapshot, steps } from "../steps.mjs";
import { smallTree, sourceFiles } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

export const ignored = (report, options) => measure(report, options, 1);
export const muchIgnored = (report, options) => measure(report, options, 10);

async function measure(report, { withPeers }, scale) {
  const without = await onWorkbench(await smallTree(), async (bench) => {
    const agent = new Agent(bench);
    return { first: await firstSnapshot(bench, agent), hooks: await scriptHooks(bench, agent) };
  });

  await withIgnoredFolder(async (bench) => {
    await makeData(bench, scale);
    const peer = withPeers ? await new Doover(bench).before("rm -rf data") : undefined;
    await bench.time("rm -rf ~/.doover && sync");
    const agent = new Agent(bench);
    const first = await firstSnapshot(bench, agent);
    const hooks = await scriptHooks(bench, agent);
    const sum = "find data -type f -print0 | sort -z | xargs -0 cat | cksum";
    const before = await bench.output(sum);
    const removal = await agent.command("rm -rf data", () => bench.time("rm -rf data"));
    await agent.stop();
    const back = await bench.time(`turnback revert ${removal.id} --yes`);
    assert.equal(await bench.output(sum), before);

    const data = `${count(10_000 * scale)} ignored files and one of ${scale} GB`;
    report.target(
      `Both hooks of a script, with ${data}`,
      time(hooks),
      `${time(without.hooks)} without them`,
      atMost(1.5, hooks / without.hooks, "x"),
    );
    report.target(
      "The same: the session's first call waits",
      time(first),
      `${time(without.first)} without them`,
      atMost(1, first / 1000, " s", " s"),
    );
    report.target(
      "The same: the wait before `rm -rf data`",
      time(removal.before),
      `doover ${time(peer)}`,
      atLeast(10, peer / removal.before, "x faster"),
    );
    report.other(
      `With ${data}: the hook after \`rm -rf data\`, and reverting that`,
      `${time(removal.after)}, ${time(back)}; the daemon's peak is ${size(bench.daemon.memory().peak)}`,
    );
  });

  const added = await withIgnoredFolder((bench) => changeOneRow(bench, scale));
  report.target(
    `Disk for a change of one row in a database of ${count(200 * scale)} MB`,
    size(added),
    "",
    atMost(1, added / 1e6, " MB", " MB"),
  );
}

async function withIgnoredFolder(work) {
  return onWorkbench(await smallTree(), async (bench) => {
    bench.project.write({ ".git/info/exclude": "/data/\n" });
    const result = await work(bench);
    await bench.daemon.stop();
    await bench.time("rm -rf data");
    return result;
  });
}

/** Files of 4 KB, 100 to a folder, and a large one. None of it compresses. */
async function makeData(bench, scale) {
  const random = new Random(scale);
  for (let number = 0; number < 10_000 * scale; number++) {
    const name = `data/${Math.floor(number / 100)}/${number}.png`;
    bench.project.write({ [name]: Buffer.from(random.hex(8000), "hex") });
  }
  await bench.time(`head -c ${scale}000000000 /dev/urandom >data/model.bin && sync`);
}

/** The median of both hooks together, around a script that edits a source file. */
async function scriptHooks(bench, agent) {
  const calls = await steps(bench, sourceFiles(bench.project.root), 101, (it) => agent.shell(it));
  await agent.check(calls.at(-1).id, 1);
  return median(calls.map(({ before, after }) => before + after));
}

/** The bytes that the change adds to Turnback's folder. */
async function changeOneRow(bench, scale) {
  const sql = (text) =>
    bench.time(
      `python3 -c 'import sqlite3; sqlite3.connect("data/dev.db").executescript("${text}")'`,
    );
  const rows = `with recursive n(id) as (select 1 union all select id + 1 from n where id < ${195_000 * scale})`;
  await bench.time("mkdir data");
  await sql(`create table orders(note); ${rows} insert into orders select randomblob(1000) from n`);
  const agent = new Agent(bench);
  const reflink = "cp --reflink=always data/dev.db data/probe && echo yes; rm -f data/probe";
  const hasReflinks = (await bench.output(reflink)) === "yes";
  const stored = async () => {
    await bench.daemon.settle();
    assert.deepEqual((await bench.sandbox.turnback("status")).unprotected, []);
    await bench.daemon.stop();
    await bench.time("sync");
    // Each reflink claims all its blocks, so on such a disk only the free space tells.
    const { bsize, bfree } = fs.statfsSync(bench.daemon.stores);
    return hasReflinks ? -bsize * bfree : bench.bytesIn(bench.daemon.stores);
  };
  await firstSnapshot(bench, agent);
  await agent.stop();
  const before = await stored();
  await agent.prompt();
  await agent.shell(() => sql("update orders set note = randomblob(1000) where rowid = 90000"));
  await agent.stop();
  return (await stored()) - before;
}
