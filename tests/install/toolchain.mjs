// Cargo and Node in a sandbox. Cargo gets its real folders, and everything else the sandbox's.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** Make the builds that a person would get, and not the quick ones. */
export const IS_RELEASE = Boolean(process.env.INSTALL_RELEASE);

export const CARGO_HOME = process.env.CARGO_HOME ?? path.join(os.homedir(), ".cargo");

/** How to build, and how to reach the registry. */
const SETTINGS = /^(CARGO_|RUST|SSL_CERT_|CURL_CA_BUNDLE$|(CC|CFLAGS|AR)$|(https?|no)_proxy$)/i;

export function inCheckout(name) {
  return fileURLToPath(new URL(`../../${name}`, import.meta.url));
}

/** Returns the variables that a command needs to run cargo. */
export function addCargo(sandbox) {
  for (const name of ["cargo", "rustc"]) {
    const places = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name));
    sandbox.addProgram(name, places.find(fs.existsSync) ?? assert.fail(`no ${name} on PATH`));
  }
  return {
    RUSTUP_HOME: path.join(os.homedir(), ".rustup"),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => SETTINGS.test(name))),
    CARGO_HOME,
    CARGO_INSTALL_ROOT: sandbox.home.path(".cargo"),
    CARGO_TERM_COLOR: "never",
  };
}

/**
 * A target folder that has the workspace's built dependencies, and none of its own crates.
 * Cargo gives a clone's crates the same file names, so sharing the folder would mix the two up.
 */
export function targetWithDependencies(sandbox) {
  const target = path.resolve(inCheckout(""), process.env.CARGO_TARGET_DIR ?? "target");
  const copy = fs.mkdtempSync(path.join(target, "install-"));
  sandbox.defer(() => fs.rmSync(copy, { recursive: true }));
  for (const folder of [".fingerprint", "build", "deps"]) {
    copyDependencies(path.join(target, "debug", folder), path.join(copy, "debug", folder));
  }
  return copy;
}

function copyDependencies(from, to) {
  const name = path.basename(from);
  if (/^(lib)?turnback/.test(name)) return;
  try {
    const stat = fs.statSync(from);
    if (stat.isDirectory()) {
      fs.mkdirSync(to, { recursive: true });
      for (const one of fs.readdirSync(from)) {
        copyDependencies(path.join(from, one), path.join(to, one));
      }
    } else if (/\.(rlib|rmeta|so)$/.test(name)) {
      // The compiler replaces these and never writes into them.
      fs.linkSync(from, to);
    } else if (!from.includes(`${path.sep}debug${path.sep}deps${path.sep}`)) {
      fs.copyFileSync(from, to);
      fs.utimesSync(to, stat.atime, stat.mtime);
    }
  } catch (error) {
    // Clippy may be at work beside this suite, and its temporary files come and go.
    if (error.code !== "ENOENT") throw error;
  }
}
