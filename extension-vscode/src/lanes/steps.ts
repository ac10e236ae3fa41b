// The Steps view: the last commit, and the calls that have changed files since.

import type { Dialogs } from "../dialogs/dialogs";
import { FolderList, type ListRow } from "../folder-list";
import type { Checkpoint } from "../protocol";
import type { Server } from "../server/server";
import { drawRow, withAge } from "../timeline/items";

export function showSteps(server: Server): FolderList<Checkpoint> {
  return new FolderList("turnback.steps", server, async (folder) => {
    const { since, steps } = await server.request("turnback/steps", { folder });
    return [...(since ? [since] : []), ...steps].map((step) => draw(folder, step));
  });
}

export async function showSelectedStep(
  dialogs: Dialogs,
  list: FolderList<Checkpoint>,
): Promise<void> {
  const row = await list.justSelected();
  if (row?.subject)
    await dialogs.run({ folder: row.folder, flow: "showChanges", checkpoint: row.subject.id });
}

function draw(folder: string, step: Checkpoint): ListRow<Checkpoint> {
  const item = drawRow(withAge(step.row, step.time), step.time);
  item.id = `${folder}/${step.id}`;
  item.command = { command: "turnback.steps.click", title: "Show Changes" };
  return { item, folder, subject: step };
}
