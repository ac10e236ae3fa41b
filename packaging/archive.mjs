// The release archive. Below its one top folder it is laid out like ~/.local or /usr/local.

import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import * as tar from "tar";
import yazl from "yazl";
import { Failure, inCheckout, output } from "./checkout.mjs";

const COMPLETIONS = {
  bash: "share/bash-completion/completions/turnback",
  zsh: "share/zsh/site-functions/_turnback",
  fish: "share/fish/vendor_completions.d/turnback.fish",
  powershell: "share/powershell/turnback.ps1",
};
const DOCUMENTS = [
  "README.md",
  "CHANGELOG.md",
  "LICENSE-MIT",
  "LICENSE-APACHE",
  "docs",
  "protocol/schema.json",
];

export async function writeArchive(release) {
  const { stem, scratch, target, programName } = release;
  const top = path.basename(stem);
  fill(path.join(scratch, top), release);

  // No folder has an entry, so that unpacking leaves the modes of existing ones as they are.
  const files = fs
    .readdirSync(path.join(scratch, top), { recursive: true })
    .map((name) => `${top}/${name.replaceAll(path.sep, "/")}`)
    .filter((name) => fs.statSync(path.join(scratch, name)).isFile())
    .sort();
  const mode = (name) => (name === `${top}/bin/${programName}` ? 0o100755 : 0o100644);

  if (target.includes("windows")) {
    const zip = new yazl.ZipFile();
    for (const name of files) zip.addFile(path.join(scratch, name), name, { mode: mode(name) });
    zip.end();
    await pipeline(zip.outputStream, fs.createWriteStream(`${stem}.zip`));
    return `${stem}.zip`;
  }
  const onWriteEntry = (entry) => (entry.stat.mode = mode(entry.path));
  const file = `${stem}.tar.gz`;
  await tar.create({ file, cwd: scratch, gzip: true, portable: true, onWriteEntry }, files);
  return file;
}

function fill(root, { program, programName, native, version, noticesFile }) {
  requireVersion(native, version);
  const write = (name, content) => {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), content);
  };
  write(`bin/${programName}`, fs.readFileSync(program));
  for (const [shell, name] of Object.entries(COMPLETIONS)) {
    write(name, output(native, ["completions", shell]));
  }
  output(native, ["man", path.join(root, "share/man/man1")]);
  write(`share/doc/turnback/${path.basename(noticesFile)}`, fs.readFileSync(noticesFile));
  for (const name of DOCUMENTS) {
    fs.cpSync(inCheckout(name), path.join(root, "share/doc/turnback", name), { recursive: true });
  }
}

function requireVersion(native, version) {
  const advice = `Name a Turnback ${version} that runs on this machine with --native.`;
  let said;
  try {
    said = output(native, ["--version"]).trim();
  } catch (error) {
    throw new Failure(`${error.message}\n${advice}`);
  }
  if (said !== `turnback ${version}`) throw new Failure(`${native} is "${said}". ${advice}`);
}
