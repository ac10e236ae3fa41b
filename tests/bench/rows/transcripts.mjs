// Importing and searching a gigabyte of transcripts, beside jq and ripgrep.

import assert from "node:assert/strict";
import fs from "node:fs";
import { Random } from "../random.mjs";
import { atLeast, atMost, count, median, size, time } from "../report.mjs";
import { Transcript } from "../transcript.mjs";
import { Corpus, largeTree } from "../trees.mjs";
import { onWorkbench } from "../workbench.mjs";

const SESSIONS = 100;
const SESSION_BYTES = 10e6;
const PAUSE_BETWEEN_SESSIONS = 600_000;

/** An identifier that a few steps have, one that thousands have, and a phrase of common words. */
const QUERIES = ["tcp_rcv_established", "spin_lock_irqsave", '"the device"'];

const REPEATS = 7;

export async function transcripts(report, { withPeers }) {
  const generate = generator(await largeTree());
  const tenth = await onWorkbench(undefined, async (bench) => {
    generate(bench, SESSIONS / 10);
    await bench.time("turnback import");
    return bench.daemon.memory().peak;
  });
  await onWorkbench(undefined, async (bench) => {
    const folder = generate(bench, SESSIONS);
    await bench.warm(folder);
    const jq = withPeers ? await bench.time(`jq -c . '${folder}'/*`) : undefined;
    const ours = await bench.time("turnback import");
    const { peak } = bench.daemon.memory();
    // It waits until all is signed and indexed.
    const searchable = ours + (await bench.time(`turnback search '${QUERIES[0]}'`));
    report.target(
      `Import of ${size(await bench.bytesIn(folder))} of transcripts`,
      `${time(ours)}, ${size(peak)} of memory; ${size(tenth)} for a tenth of them`,
      `\`jq -c .\` ${time(jq)}`,
      atLeast(2, jq / ours, "x faster"),
      atMost(1.5, peak / tenth, "x the memory for ten times the input"),
    );

    await bench.daemon.settle();
    await bench.daemon.stop();
    const store = await bench.bytesIn(bench.daemon.stores);
    report.target(
      "From its start until all is searchable, and the disk then",
      `${time(searchable)}, ${size(store)}`,
      `\`jq -c .\` ${time(jq)}`,
      atMost(2, searchable / jq, "x jq's time"),
      atMost(400, store / 1e6, " MB", " MB"),
    );
    assert.equal((await bench.sandbox.turnback("sessions")).sessions.length, SESSIONS);
    await bench.daemon.settle();

    const repeated = async (command) => {
      const times = [];
      while (times.length < REPEATS) times.push(await bench.time(command));
      return median(times);
    };
    await bench.warm(folder);
    for (const query of QUERIES) {
      const { total, pending } = await bench.sandbox.turnback("search", query);
      assert.ok(total > 0 && pending === 0);
      const ours = await repeated(`turnback search '${query}'`);
      const counted = await repeated(`turnback search '${query}' --json`);
      // Into /dev/null, ripgrep would stop at the first match.
      const search = `rg --ignore-case --fixed-strings --count '${query.replaceAll('"', "")}' '${folder}' | cat`;
      const rg = withPeers ? await repeated(search) : undefined;
      const result = atLeast(15, rg / ours, "x faster");
      report.target(
        `Search in them for \`${query}\`, ${count(total)} hits`,
        `${time(ours)}; ${time(counted)} with all hits counted`,
        `ripgrep ${time(rg)}`,
        result,
      );
    }
  });
}

/** Sessions that read, search and edit the Linux tree, and talk in the words of its documents. */
function generator(linux) {
  const sources = ["drivers", "drivers", "drivers", "fs", "net"];
  const corpora = new Map(sources.map((name) => [name, new Corpus(linux, name, ".c")]));
  const prose = new Corpus(linux, "Documentation", ".rst");
  return (bench, sessions) => {
    const random = new Random(7);
    let clock = Date.now() - 14 * 86_400_000;
    const now = () => (clock += random.below(2000));
    for (let session = 0; session < sessions; session++) {
      const transcript = new Transcript(bench.sandbox, random, now);
      while (transcript.bytes < SESSION_BYTES) {
        transcript.prompt(prose.passage(random, 200));
        for (let calls = 3 + random.below(20); calls > 0; calls--) {
          if (random.below(2)) transcript.reply(prose.passage(random, random.below(600)));
          const call = random.pick([read, read, search, search, edit]);
          call(transcript, corpora.get(random.pick(sources)), random);
        }
        transcript.reply(prose.passage(random, 1000));
      }
      fs.utimesSync(transcript.path, new Date(clock), new Date(clock));
      clock += PAUSE_BETWEEN_SESSIONS;
    }
    return Transcript.folder(bench.sandbox);
  };
}

function read(transcript, code, random) {
  const { name, text } = code.excerpt(random, 1000 + random.below(20_000));
  const filePath = `${transcript.cwd}/${name}`;
  const numbered = text.split("\n").map((line, index) => `${index + 1}\t${line}`);
  const id = transcript.call("Read", { file_path: filePath });
  transcript.result(id, numbered.join("\n"), { type: "text", file: { filePath, content: text } });
}

function search(transcript, code, random) {
  const { name, text } = code.excerpt(random, random.below(4000));
  const command = `grep -A40 '${text.match(/\w{6,}/)?.[0] ?? "static"}' ${name}`;
  const id = transcript.call("Bash", { command, description: `Search ${name}` });
  transcript.result(id, text, { stdout: text, stderr: "", interrupted: false, isImage: false });
}

function edit(transcript, code, random) {
  const { name, text } = code.excerpt(random, 300);
  const [filePath, newString] = [`${transcript.cwd}/${name}`, code.passage(random, 400)];
  const marked = (sign, lines) =>
    lines
      .trimEnd()
      .split("\n")
      .map((line) => sign + line);
  const start = 1 + random.below(500);
  const lines = [...marked("-", text), ...marked("+", newString)];
  const id = transcript.call("Edit", {
    file_path: filePath,
    old_string: text,
    new_string: newString,
  });
  transcript.result(id, `The file ${filePath} has been updated successfully.`, {
    filePath,
    oldString: text,
    newString,
    originalFile: null,
    structuredPatch: [{ oldStart: start, newStart: start, lines }],
    replaceAll: false,
  });
}
