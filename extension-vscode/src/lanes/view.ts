// The Lanes view.

import * as vscode from "vscode";
import { FolderList } from "../folder-list";
import { tint } from "../icons";
import type { Lane } from "../protocol";
import type { Server } from "../server/server";
import { DIMMED } from "../timeline/decorations";
import { drawIcon, menuOf } from "../timeline/items";

export function showLanes(server: Server): FolderList<Lane> {
  return new FolderList("turnback.lanes", server, async (folder) => {
    const { lanes } = await server.request("turnback/lanes", { folder });
    return lanes.map((lane) => ({ item: draw(folder, lane), folder, subject: lane }));
  });
}

function draw(folder: string, { root, colour, row }: Lane): vscode.TreeItem {
  return {
    id: `${folder}/${root}`,
    label: row.label,
    description: row.description,
    tooltip: row.tooltip,
    iconPath: drawIcon(row.icon, row.dimmed, tint(colour)),
    resourceUri: row.dimmed ? DIMMED : undefined,
    contextValue: menuOf(row),
    accessibilityInformation: { label: [row.label, row.description].filter(Boolean).join(", ") },
  };
}
