// One session as it grows to 100,000 checkpoints.

import assert from "node:assert/strict";
import { Agent } from "../agent.mjs";
import { Editor } from "../editor.mjs";
import { Random } from "../random.mjs";
import { atMost, median, size, time } from "../report.mjs";
import { hookTimes } from "../steps.mjs";
import { Corpus, largeTree } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

/** A prompt, nine calls with a remark before each, and a reply. Every third call edits a file. */
const CHECKPOINTS_IN_A_RUN = 20;
const CALLS_IN_A_RUN = 9;

/** As many as VS Code shows at first, and as many as it adds on request. */
const RUNS_AT_FIRST = 20;
const RUNS_ON_REQUEST = 200;

const REPEATS = 11;

export async function timeline(report) {
  const linux = await largeTree();
  const [code, prose] = [
    new Corpus(linux, "net", ".c"),
    new Corpus(linux, "Documentation", ".rst"),
  ];
  const [few, many, most] = await onWorkbench(undefined, async (bench) => {
    const random = new Random(6);
    const names = Array.from({ length: 50 }, (_, number) => `src/file${number}.c`);
    for (const name of names) bench.project.write({ [name]: code.passage(random, 10_000) });
    const agent = new Agent(bench);
    await agent.start();

    const run = async () => {
      await agent.prompt(prose.passage(random, 150));
      for (let call = 0; call < CALLS_IN_A_RUN; call++) {
        const name = random.pick(names);
        agent.transcript.reply(prose.passage(random, 100));
        if (call % 3 === 2) await agent.shell(() => bench.editLine(name, random), name);
        else await agent.read(name, code.passage(random, 1000));
      }
      await agent.stop(prose.passage(random, 300));
    };
    const results = [];
    let runs = 0;
    for (const checkpoints of [100, 10_000, 100_000]) {
      agent.shortcut = await Editor.connect(bench.sandbox);
      for (; runs < checkpoints / CHECKPOINTS_IN_A_RUN; runs++) await run();
      await agent.shortcut.close();
      agent.shortcut = undefined;
      await bench.daemon.settle();
      const page = await firstPage(bench, runs, RUNS_AT_FIRST);
      const longPage = await firstPage(bench, runs, RUNS_ON_REQUEST);
      results.push({ page, longPage, ...(await otherWork(bench, agent, names)) });
      runs++;
    }
    return results;
  });

  report.target(
    "First timeline page, 10,000 checkpoints against 100",
    `${time(many.page)} against ${time(few.page)}`,
    "",
    atMost(2, many.page / few.page, "x"),
  );
  const all = (name, show = time) => [few, many, most].map((it) => show(it[name])).join(", ");
  report.other("100, 10,000 and 100,000 checkpoints: first timeline page", all("page"));
  report.other(`The same: a page of up to ${RUNS_ON_REQUEST} runs`, all("longPage"));
  report.other("The same: hook after a shell call", all("hook"));
  report.other("The same: hook for a prompt", all("prompt"));
  report.other("The same: rollback of the last run", all("rollback"));
  report.other("The same: store", all("bytes", size));
}

/** What an editor asks for to draw the newest run. Each daemon is new, so nothing is remembered. */
async function firstPage(bench, runCount, limit) {
  const [folder, times] = [bench.project.root, []];
  while (times.length < REPEATS) {
    await bench.daemon.stop();
    const editor = await Editor.connect(bench.sandbox);
    const began = performance.now();
    const { sessions } = await editor.request("turnback/sessions", { folder });
    const list = (method, params) =>
      editor.request(method, { folder, session: sessions[0].id, ...params });
    const { total } = await list("turnback/runs", { page: { offset: 0, limit: 1 } });
    const page = { offset: Math.max(0, total - limit), limit };
    const { runs } = await list("turnback/runs", { page });
    const { checkpoints } = await list("turnback/checkpoints", { parent: runs.at(-1).id });
    times.push(performance.now() - began);
    assert.deepEqual([total, checkpoints.length], [runCount, CHECKPOINTS_IN_A_RUN]);
    assert.ok(runs.every((run) => run.diff.added > 0));
    await editor.close();
  }
  return median(times);
}

/** Adds one run. */
async function otherWork(bench, agent, names) {
  await agent.start();
  await bench.daemon.settle(200);
  const prompt = await agent.prompt();
  const hook = median((await hookTimes(bench, agent, names, 51, agent.random.below(1e9))).after);
  await agent.stop();
  await bench.daemon.settle();
  const { runs } = await lastRun(bench);
  const rollbacks = [];
  while (rollbacks.length < REPEATS) {
    rollbacks.push(await bench.time(`turnback rollback ${runs[0].id} --before --files-only --yes`));
    await bench.time("turnback redo --yes");
  }
  await bench.daemon.stop();
  const bytes = await bench.bytesIn(bench.daemon.stores);
  return { prompt, hook, rollback: median(rollbacks), bytes };
}

async function lastRun(bench) {
  const [editor, folder] = [await Editor.connect(bench.sandbox), bench.project.root];
  const page = (offset) => editor.request("turnback/runs", { folder, page: { offset, limit: 1 } });
  return page((await page(0)).total - 1).finally(() => editor.close());
}
