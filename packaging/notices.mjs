// The licences of the code that is linked into the program. Most of them must travel with it.

import fs from "node:fs";
import path from "node:path";
import { output } from "./checkout.mjs";

const LICENCE_FILE = /^(licen[cs]e|unlicense|copying|copyright|notice)([-.].*)?$/i;
const RULE = `\n\n${"=".repeat(80)}\n`;

const PREFACE = `Turnback contains Rust's standard library (MIT OR Apache-2.0), SQLite (public domain), and the
crates below. Their licence files follow as they publish them. Where a crate offers a choice, or a
copy of Zstandard offers BSD or GPL, Turnback takes the permissive licence.`;

/** `metadata` is cargo's. It also has the crates that only tests and macros use. */
export function notices(metadata, target) {
  const only = ["--package=turnback", "--edges=normal,no-proc-macro", `--target=${target}`];
  const tree = output("cargo", ["tree", "--locked", "--prefix=none", "--color=never", ...only]);
  const linked = new Set(tree.match(/^\S+ \S+/gm));
  const crates = metadata.packages.filter(
    ({ name, version, source }) => source && linked.has(`${name} v${version}`),
  );

  const users = new Map();
  for (const crate of crates) {
    const folder = path.dirname(crate.manifest_path);
    for (const file of licenceFiles(folder)) {
      const text = fs.readFileSync(path.join(folder, file), "utf8").trim();
      users.set(text, [...(users.get(text) ?? []), `${crate.name} ${crate.version}: ${file}`]);
    }
  }
  const list = crates.map(({ name, version, license, repository }) =>
    `${name} ${version} (${license}) ${repository ?? ""}`.trim(),
  );
  const texts = [...users].map(([text, files]) => `${files.join("\n")}\n\n${text}`);
  return `${[`${PREFACE}\n\n${list.join("\n")}`, ...texts].join(RULE)}\n`;
}

/** One level down are the licences of the C libraries that a crate carries. */
function licenceFiles(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).map((name) => name.split(path.sep));
  return names
    .filter((parts) => parts.length <= 2 && parts.some((part) => LICENCE_FILE.test(part)))
    .map((parts) => parts.join("/"))
    .filter((name) => fs.statSync(path.join(folder, name)).isFile())
    .sort();
}
