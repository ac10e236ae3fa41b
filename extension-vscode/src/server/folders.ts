// Keeps the server watching the workspace's folders, and brings in their past sessions.

import * as vscode from "vscode";
import { log, reportFailure } from "../messages";
import { choose } from "../questions";
import { shortPath } from "../words";
import { withProgress } from "./progress";
import { server } from "./server";

export function workspaceFolders(): { name: string; path: string }[] {
  const onDisk = (vscode.workspace.workspaceFolders ?? []).filter(
    ({ uri }) => uri.scheme === "file",
  );
  return onDisk.map(({ name, uri }) => ({ name, path: uri.fsPath }));
}

/** The only folder, or the one that the person picks. */
export async function pickFolder(): Promise<string> {
  const folders = workspaceFolders();
  if (folders.length === 0) throw new Error("Open a folder first.");
  const choices = folders.map(({ name, path }) => {
    return { label: name, description: shortPath(path), value: path };
  });
  const only = choices.length === 1 ? choices[0] : undefined;
  return only?.value ?? choose("Folder", "In which folder?", choices);
}

/** A file, with the workspace folder to name in requests about it. */
export interface Located {
  folder: string;
  path: string;
}

export function locate(uri: vscode.Uri | undefined): Located | undefined {
  const folder = uri?.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri);
  return folder ? { folder: folder.uri.fsPath, path: uri.fsPath } : undefined;
}

export function activeFile(): Located | undefined {
  return locate(vscode.window.activeTextEditor?.document.uri);
}

/** Those that no hook has reported. */
export async function importSessions(folder: string): Promise<void> {
  const { problems } = await withProgress("Reading earlier sessions", (how) =>
    server.request("turnback/import", { folder, files: [] }, how),
  );
  for (const problem of problems) log.warn(problem);
}

export function openFolders(onOpened: () => void): vscode.Disposable {
  const open = async (folder: string): Promise<void> => {
    await server.request("turnback/open", { folder });
    onOpened();
    await importSessions(folder);
  };
  const openAll = (): void => {
    for (const { path } of workspaceFolders()) open(path).catch(reportFailure);
  };
  return vscode.Disposable.from(
    server.onDidConnect(openAll),
    vscode.workspace.onDidChangeWorkspaceFolders(() => {
      if (vscode.workspace.isTrusted) openAll();
      onOpened();
    }),
  );
}
