// The Steps view: the last commit, and the calls that have changed files since.

import { runFlow } from "../dialogs/dialogs";
import { FolderList } from "../folder-list";
import type { Checkpoint } from "../protocol";
import { server } from "../server/server";
import { drawAged } from "../timeline/items";

const CLICK = { command: "turnback.steps.click", title: "Show Changes" };

export const stepList = new FolderList<Checkpoint>("turnback.steps", async (folder) => {
  const { since, steps } = await server.request("turnback/steps", { folder });
  return [...(since ? [since] : []), ...steps].map((step) => {
    const item = { ...drawAged(step.row, step.time), id: `${folder}/${step.id}`, command: CLICK };
    return { item, folder, subject: step };
  });
});

export async function showSelectedStep(): Promise<void> {
  const row = await stepList.justSelected();
  if (row?.subject)
    await runFlow({ folder: row.folder, flow: "showChanges", checkpoint: row.subject.id });
}
