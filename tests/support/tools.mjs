// Where tests/run puts what it builds and installs.

import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const TOOLS = fileURLToPath(new URL("../../.tools/", import.meta.url));

/** `tests/latest-agents` has its own folder of agents. */
const AGENTS = process.env.TURNBACK_TEST_AGENTS ?? "agents";

export function tool(pinned) {
  const name = pinned.replace(/^agents\b/, AGENTS);
  if (!existsSync(TOOLS + name)) throw new Error(`.tools/${name} is missing. Run tests/run first.`);
  return TOOLS + name;
}
