// A changed file as a tree row, in the manner of Source Control.

import { posix } from "node:path";
import * as vscode from "vscode";
import { isFolder, LETTERS, measure } from "./changes";
import type { ChangeKind, FileChange } from "./protocol";

const SCHEME = "turnback-change";

export const fileDecorations: vscode.FileDecorationProvider = {
  provideFileDecoration({ scheme, query }) {
    if (scheme !== SCHEME) return undefined;
    const color = `gitDecoration.${query === "created" ? "added" : query}ResourceForeground`;
    return { badge: LETTERS[query as ChangeKind], color: new vscode.ThemeColor(color) };
  },
};

export function drawFile(file: FileChange, remark?: string | null): vscode.TreeItem {
  const item = drawPath(file, [measure(file), remark ?? ""].filter(Boolean));
  return isFolder(file) ? { ...item, iconPath: new vscode.ThemeIcon("symbol-folder") } : item;
}

export function drawPath(
  file: Pick<FileChange, "path" | "kind">,
  facts: string[],
): vscode.TreeItem {
  const { dir, base } = posix.parse(file.path);
  const spoken = [file.path, file.kind, ...facts].join(", ");
  return {
    label: base,
    description: [dir, ...facts].filter(Boolean).join(" · "),
    tooltip: spoken,
    iconPath: vscode.ThemeIcon.File,
    resourceUri: vscode.Uri.from({
      scheme: SCHEME,
      path: posix.join("/", file.path),
      query: file.kind,
    }),
    accessibilityInformation: { label: spoken },
  };
}
