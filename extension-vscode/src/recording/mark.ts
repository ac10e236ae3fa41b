import { mention } from "../messages";
import { askLine } from "../questions";
import { pickFolder } from "../server/folders";
import type { Server } from "../server/server";

/** A checkpoint made by hand, in the folder's latest session. */
export async function createCheckpoint(server: Server): Promise<void> {
  const folder = await pickFolder();
  const message = await askLine({
    title: "Create Checkpoint",
    placeHolder: "A name to find it by (optional)",
  });
  await server.request("turnback/mark", { folder, message: message || undefined });
  mention("Checkpoint created");
}
