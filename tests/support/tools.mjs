// Where tests/run puts what it builds and installs.

import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const TOOLS = fileURLToPath(new URL("../../.tools/", import.meta.url));

export function tool(name) {
  if (!existsSync(TOOLS + name)) throw new Error(`.tools/${name} is missing. Run tests/run first.`);
  return TOOLS + name;
}
