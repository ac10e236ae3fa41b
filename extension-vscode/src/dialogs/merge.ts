// VS Code's merge editor, on the temporary files that the server has written.

import * as vscode from "vscode";
import type { MergeFiles } from "../protocol";

/** Ends when its tab is closed. The server reads the result, and judges whether it is complete. */
export async function showMerge(files: MergeFiles): Promise<void> {
  const { executeCommand } = vscode.commands;
  const { tabGroups } = vscode.window;
  const output = vscode.Uri.file(files.result);
  // The API has no type for this kind of tab yet.
  const isIt = ({ input }: vscode.Tab): boolean =>
    (input as { result?: vscode.Uri } | undefined)?.result?.fsPath === output.fsPath;
  const closed = new Promise<void>((end) => {
    const listener = tabGroups.onDidChangeTabs(({ closed }) => {
      const hasOnlyMoved = tabGroups.all.some(({ tabs }) => tabs.some(isIt));
      if (!closed.some(isIt) || hasOnlyMoved) return;
      listener.dispose();
      end();
    });
  });
  await executeCommand("setContext", "turnback.merging", true);
  // The command with which VS Code's own git extension opens it. There is no other.
  await executeCommand("_open.mergeEditor", {
    base: vscode.Uri.file(files.base),
    input1: { uri: vscode.Uri.file(files.other), title: files.otherTitle },
    input2: { uri: vscode.Uri.file(files.current), title: files.currentTitle },
    output,
  });
  await closed;
  await executeCommand("setContext", "turnback.merging", false);
}
