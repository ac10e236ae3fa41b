// Where the extension's own files are.

import { dirname, join } from "node:path";
import * as vscode from "vscode";

/** The bundled code runs from `dist`, directly below it. */
export const EXTENSION_FOLDER = dirname(__dirname);

/** The `turnback` program that the settings name, or else the packaged one. */
export function program(): string {
  const chosen = vscode.workspace.getConfiguration("turnback").get<string>("serverPath");
  const name = process.platform === "win32" ? "turnback.exe" : "turnback";
  return chosen || join(EXTENSION_FOLDER, "bin", name);
}
