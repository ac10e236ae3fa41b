import * as vscode from "vscode";
import { mention } from "../messages";
import { pickFolder } from "../server/folders";
import type { Server } from "../server/server";

/** A checkpoint made by hand, in the folder's latest session. */
export async function createCheckpoint(server: Server): Promise<void> {
  const folder = await pickFolder();
  if (folder === undefined) return;
  const message = await vscode.window.showInputBox({
    title: "Create Checkpoint",
    placeHolder: "A name to find it by (optional)",
  });
  if (message === undefined) return;
  await server.request("turnback/mark", { folder, message: message || undefined });
  mention("Checkpoint created");
}
