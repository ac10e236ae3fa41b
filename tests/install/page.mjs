// The commands of docs/install.md, run as the person would type them.

import assert from "node:assert/strict";
import fs from "node:fs";
import { inCheckout } from "./toolchain.mjs";

/** The first block of commands below a heading. */
export function commandsUnder(heading) {
  const sections = fs.readFileSync(inCheckout("docs/install.md"), "utf8").split(/^#+ /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`));
  return section?.match(/```sh\n(.*?)\n```/s)[1] ?? assert.fail(`no section "${heading}"`);
}

export function shell(sandbox, commands, options) {
  return sandbox.run("bash", ["--norc", "-euc", `PATH=~/.local/bin:$PATH\n${commands}`], options);
}

export function follow(sandbox, heading, options) {
  return shell(sandbox, commandsUnder(heading), options);
}
