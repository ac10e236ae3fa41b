// A session's timeline, as `turnback timeline --json` prints it.

import assert from "node:assert/strict";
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
