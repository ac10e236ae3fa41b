// The commands that act on a lane: the one that was right-clicked, or else the selected one.

import * as vscode from "vscode";
import { checkAvailable } from "../availability";
import type { Dialogs } from "../dialogs/dialogs";
import type { FolderList, ListRow } from "../folder-list";
import { inform } from "../messages";
import type { Lane } from "../protocol";

const FLOWS = [
  ...["openLane", "compareLane", "landLane", "forkLane", "colourLane"],
  ...["archiveLane", "unarchiveLane", "deleteLane"],
];

type Command = (...args: (ListRow<Lane> | undefined)[]) => Promise<void>;

export function laneCommands(list: FolderList<Lane>, dialogs: Dialogs): Record<string, Command> {
  const onLane =
    (flow: string): Command =>
    async (...args) => {
      const row = list.chosen(args);
      if (!row?.subject) {
        void inform("Select a lane first.");
        await vscode.commands.executeCommand("turnback.lanes.focus");
      } else if (flow === "colourLane" || checkAvailable(row.subject.row, flow)) {
        await dialogs.run({ folder: row.folder, flow, lane: row.subject.root });
        list.reload();
      }
    };
  return Object.fromEntries(FLOWS.map((flow) => [flow, onLane(flow)]));
}
