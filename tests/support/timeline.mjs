// A session's timeline, as `turnback timeline --json` prints it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { until } from "./until.mjs";

/** The latest session's, once `ready` holds. By default, once no run is active. */
export function timeline(sandbox, ready = ({ session }) => !session.active) {
  return until("the timeline", async () => {
    const { session, runs } = await sandbox.turnback("timeline");
    const checkpoints = runs.flatMap((run) => run.checkpoints);
    const find = (what, matches) => checkpoints.find(matches) ?? assert.fail(`no ${what}`);
    const read = {
      session,
      runs,
      checkpoints,
      call: (id) => find(id, ({ nativeId }) => nativeId === id),
      message: (text) => find(text, ({ summary }) => summary === text),
    };
    return session && ready(read) && read;
  });
}

/** `kind path` for each file that a checkpoint or a preview lists. */
export function changes({ files }) {
  return files.map(({ kind, path }) => `${kind} ${path}`).sort();
}

/** How each run ended: its outcome, then the words of a failure. */
export function endings({ runs }) {
  return runs.map(({ outcome, failure }) => (failure ? `${outcome}: ${failure}` : outcome));
}

/** The timeline that the agent's transcripts alone give. All that was recorded is lost. */
export async function reimported(sandbox) {
  const { store } = await sandbox.turnback("status");
  await sandbox.turnback("daemon", "stop");
  for (const ending of ["", "-wal", "-shm"]) fs.rmSync(store + ending, { force: true });
  return timeline(sandbox);
}
