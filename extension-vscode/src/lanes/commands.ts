// The commands that act on a lane: the one that was right-clicked, or else the selected one.

import { checkAvailable } from "../availability";
import { runFlow } from "../dialogs/dialogs";
import type { ListRow } from "../folder-list";
import { inform } from "../messages";
import type { Lane } from "../protocol";
import { laneList } from "./view";

const FLOWS = [
  ...["openLane", "compareLane", "landLane", "forkLane", "colourLane"],
  ...["archiveLane", "unarchiveLane", "deleteLane"],
];

async function actOnLane(flow: string, row: ListRow<Lane> | undefined): Promise<void> {
  if (!row?.subject) {
    void inform("Select a lane first.");
    await laneList.focus();
  } else if (flow === "colourLane" || checkAvailable(row.subject.row, flow)) {
    await runFlow({ folder: row.folder, flow, lane: row.subject.root });
    laneList.reload();
  }
}

export const laneCommands = Object.fromEntries(
  FLOWS.map((flow) => [flow, (...args: ListRow<Lane>[]) => actOnLane(flow, laneList.chosen(args))]),
);
