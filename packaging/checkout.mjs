// Paths in the checkout, and programs that run there.

import spawn from "cross-spawn";
import { fileURLToPath } from "node:url";

/** Its message is all that the person needs. */
export class Failure extends Error {}

export function inCheckout(name) {
  return fileURLToPath(new URL(`../${name}`, import.meta.url));
}

export function run(program, args, variables = {}) {
  finish(program, args, { stdio: "inherit", env: { ...process.env, ...variables } });
}

export function output(program, args) {
  const options = { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", maxBuffer: Infinity };
  return finish(program, args, options).stdout;
}

export function isInstalled(program) {
  return spawn.sync(program, ["--version"]).error?.code !== "ENOENT";
}

function finish(program, args, options) {
  const result = spawn.sync(program, args, { cwd: inCheckout(""), ...options });
  if (result.error) throw new Failure(`Could not start ${program}: ${result.error.code}`);
  if (result.status !== 0) throw new Failure(`\`${program} ${args.join(" ")}\` failed. See above.`);
  return result;
}
