// The folders that are measured. Each is made once, and kept for later runs.

import fs from "node:fs";
import path from "node:path";
import { Random } from "./random.mjs";
import { FOLDER, onWorkbench } from "./workbench.mjs";

/** These make the small tree. Edits fall in them in both trees, so that the work is the same. */
const PART = ["fs", "kernel", "mm", "net"];

/** `make` fills the project of a workbench. */
async function kept(name, make) {
  const folder = path.join(FOLDER, name);
  if (fs.existsSync(folder)) return folder;
  console.error(`Making ${folder}`);
  await onWorkbench(undefined, async (bench) => {
    await make(bench);
    fs.renameSync(bench.project.root, folder);
    fs.mkdirSync(bench.project.root);
  });
  return folder;
}

export function largeTree() {
  return kept("large", async (bench) => {
    const archive = path.join(FOLDER, "downloads/usr/src/linux-source-6.1.tar.xz");
    await bench.time(`tar --extract --strip-components=1 --no-same-owner --file '${archive}'`);
    // Debian's own line, which ignores everything.
    await bench.time(String.raw`sed -i '\|^/\*$|d' .gitignore`);
    await commit(bench);
  });
}

export async function smallTree() {
  const large = await largeTree();
  return kept("small", async (bench) => {
    await bench.time(`cp -a '${large}'/{${PART},.gitignore} .`);
    await commit(bench);
  });
}

/** A plain folder with files of about 200 bytes, 50 to a folder. */
export async function manyFiles(count) {
  const code = new Corpus(await largeTree(), "drivers/net", ".c");
  return kept(`files-${count}`, (bench) => {
    const random = new Random(count);
    for (let number = 0; number < count; number++) {
      bench.project.write({ [nameOfFile(number)]: code.passage(random, 200) });
    }
  });
}

export function nameOfFile(number) {
  return `package${Math.floor(number / 2500)}/module${Math.floor(number / 50)}/file${number}.c`;
}

async function commit(bench) {
  const identity = "-c user.name=Test -c user.email=test@example.invalid";
  await bench.time("git init --quiet --initial-branch=main");
  // This packs the files, as in a clone.
  await bench.time("git -c core.bigFileThreshold=1 -c pack.compression=1 add -A");
  await bench.time(
    `git ${identity} -c gc.auto=0 -c maintenance.auto=false commit --quiet -m start`,
  );
  await bench.time("git repack --quiet -d");
}

export function sourceFiles(root) {
  return PART.flatMap((part) => list(root, part, ".c"));
}

function list(root, folder, extension) {
  const names = fs.readdirSync(path.join(root, folder), { recursive: true }).sort();
  return names.filter((name) => name.endsWith(extension)).map((name) => `${folder}/${name}`);
}

/** Real text to draw from, which compresses and indexes as real work does. */
export class Corpus {
  #files;
  #source;

  constructor(root, folder, extension) {
    this.#source = [root, folder, extension];
  }

  /** Whole lines of about that many bytes in all. */
  passage(random, bytes) {
    return this.excerpt(random, bytes).text;
  }

  excerpt(random, bytes) {
    const { name, content } = random.pick(this.#load());
    const start = content.lastIndexOf("\n", random.below(Math.max(0, content.length - bytes))) + 1;
    const end = content.indexOf("\n", start + bytes) + 1 || content.length;
    return { name, text: content.toString("utf8", start, end) };
  }

  #load() {
    const read = (name) => ({ name, content: fs.readFileSync(path.join(this.#source[0], name)) });
    this.#files ??= list(...this.#source)
      .map(read)
      .filter(({ content }) => content.length > 4000);
    return this.#files;
  }
}
