// The pinned Kilo, as `kilo` in a sandbox. It is driven as OpenCode is.

import { Sandbox } from "../sandbox.mjs";
import { addOpenCode, OPENCODE } from "./opencode.mjs";

const KILO = {
  name: "kilo",
  program: `@kilocode/cli-${process.platform}-${process.arch}/bin/kilo`,
  library: "@kilocode/plugin",
  switchedOff: [...OPENCODE.switchedOff, "DEFAULT_PLUGINS", "PRESENCE", "SESSION_INGEST", "SHARE"],
  settings: { experimental: { openTelemetry: false }, permission: { bash: "allow" } },
};

/** A committed project that holds `files`, and Kilo after `turnback setup`. */
export async function recordedKilo(t, files = {}) {
  const sandbox = new Sandbox(t);
  sandbox.project.write(files);
  await sandbox.commitProject();
  sandbox.addVariables({ KILO_TELEMETRY_LEVEL: "off" });
  const kilo = await addOpenCode(sandbox, KILO);
  await sandbox.turnback("setup");
  return { sandbox, project: sandbox.project, model: kilo.model, kilo };
}
