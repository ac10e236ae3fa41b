// The actions on a row. Which ones a row has, and what they do, is the server's to say.

import { checkAvailable } from "../availability";
import { runFlow } from "../dialogs/dialogs";
import type { RowNode } from "./nodes";

const GOING_BACK = ["rollback", "rollbackBefore", "revert", "restoreExact", "redo"];

/** Each has a command of its name. */
export const ROW_ACTIONS = [
  ...GOING_BACK,
  ...["continue", "continueWith", "fork", "replay", "newLane"],
  ...["copyOutput", "showChanges", "compareWithNow", "endRun", "openInChat"],
];

export async function runAction(flow: string, node: RowNode): Promise<void> {
  const { row, session, subject } = node;
  const offered = row.actions.some(({ kind }) => kind === flow);
  // The server refuses these itself during a run, and then offers to end it.
  const askAnyway = offered && session.active && GOING_BACK.includes(flow);
  if (askAnyway || checkAvailable(row, flow)) await runFlow({ ...subject, flow });
}
