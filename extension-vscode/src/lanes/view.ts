// The Lanes view.

import { FolderList } from "../folder-list";
import { tint } from "../icons";
import type { Lane } from "../protocol";
import { server } from "../server/server";
import { drawIcon, drawRow } from "../timeline/items";

export const laneList = new FolderList<Lane>("turnback.lanes", async (folder) => {
  const { lanes } = await server.request("turnback/lanes", { folder });
  return lanes.map((lane) => {
    const { root, colour, row } = lane;
    const iconPath = drawIcon(row.icon, row.dimmed, tint(colour));
    return { item: { ...drawRow(row), id: `${folder}/${root}`, iconPath }, folder, subject: lane };
  });
});
