// Runs the chosen groups of rows, and prints their tables. Start it with tests/bench/run.

import fs from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";
import { beside } from "./rows/beside.mjs";
import { build } from "./rows/build.mjs";
import { clicks } from "./rows/clicks.mjs";
import { crowd } from "./rows/crowd.mjs";
import { disk } from "./rows/disk.mjs";
import { features } from "./rows/features.mjs";
import { files } from "./rows/files.mjs";
import { ignored, muchIgnored } from "./rows/ignored.mjs";
import { lane } from "./rows/lane.mjs";
import { review } from "./rows/review.mjs";
import { scans } from "./rows/scans.mjs";
import { timeline } from "./rows/timeline.mjs";
import { transcripts } from "./rows/transcripts.mjs";
import { tree } from "./rows/tree.mjs";
import { watches } from "./rows/watches.mjs";
import { Report } from "./report.mjs";
import { FOLDER, onWorkbench } from "./workbench.mjs";

const GROUPS = {
  tree: [tree, "hooks, first snapshot, rollback, restart and memory on the Linux tree"],
  scans: [scans, "shell calls on the Linux tree without inotify, as on macOS and Windows"],
  lane: [lane, "a new lane of the Linux tree"],
  disk: [disk, "disk per one-line edit"],
  timeline: [timeline, "100, 10,000 and 100,000 checkpoints"],
  transcripts: [transcripts, "import and search of 1 GB"],
  files: [files, "50,000 and 500,000 small files"],
  ignored: [ignored, "10,000 ignored files, one of 1 GB, and a database of 200 MB"],
  "ignored-10x": [muchIgnored, "ten times that"],
  review: [review, "marks and typing in 10,000 lines, with 500 files to review"],
  features: [features, "every feature at two sizes, by the command line and the protocol"],
  clicks: [clicks, "the main features at two sizes, from a click to the drawn result in VS Code"],
  crowd: [crowd, "eight agents at once"],
  beside: [beside, "hooks during gc, forget, a new lane and a slow checkout, on a store of 1 GB"],
  build: [build, "a build in an ignored folder"],
  watches: [watches, "running out of inotify watches"],
};

const { values, positionals } = parseArgs({
  options: { alone: { type: "boolean" }, list: { type: "boolean" } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) console.error(`There is no group named '${unknown}'. Choose from:`);
if (unknown || values.list) {
  for (const [name, [, about]] of Object.entries(GROUPS)) console.log(name.padEnd(12), about);
  process.exit(unknown ? 2 : 0);
}

const report = new Report();
for (const name of positionals.length > 0 ? positionals : Object.keys(GROUPS)) {
  const started = Date.now();
  try {
    await GROUPS[name][0](report, { withPeers: !values.alone });
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
  console.error(`${name}: ${Math.round((Date.now() - started) / 1000)} s`);
  fs.writeFileSync(`${FOLDER}/results.md`, `${report}\n`);
}
console.log(`${await setting()}\n\n${report}`);

async function setting() {
  const versions = await onWorkbench(undefined, async (bench) => {
    const names = [];
    for (const program of ["turnback", "git", "jj", "watchman", "rg", "jq", "doover"]) {
      const said = await bench.output(`${program} --version`);
      names.push(`${program} ${said.match(/\d+(\.\d+)+/)[0]}`);
    }
    return [await bench.output("findmnt --noheadings --output FSTYPE --target ."), ...names];
  });
  const cores = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GiB`;
  return [cores, memory, `Linux ${os.release()}`, ...versions].join(", ");
}
