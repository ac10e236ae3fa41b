// A changed file as a tree row, in the manner of Source Control.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { ChangeKind, FileChange } from "./protocol";

const SCHEME = "turnback-change";

const MARKS: Record<ChangeKind, [badge: string, color: string]> = {
  created: ["A", "gitDecoration.addedResourceForeground"],
  modified: ["M", "gitDecoration.modifiedResourceForeground"],
  deleted: ["D", "gitDecoration.deletedResourceForeground"],
};

export const fileDecorations: vscode.FileDecorationProvider = {
  provideFileDecoration({ scheme, query }) {
    if (scheme !== SCHEME) return undefined;
    const [badge, color] = MARKS[query as ChangeKind];
    return { badge, color: new vscode.ThemeColor(color) };
  },
};

export function drawFile(file: FileChange, remark?: string | null): vscode.TreeItem {
  const { dir, base } = posix.parse(file.path);
  const facts = [measure(file), remark].filter(Boolean);
  const spoken = [file.path, file.kind, ...facts].join(", ");
  return {
    label: base,
    description: [dir, ...facts].filter(Boolean).join(" · "),
    tooltip: spoken,
    iconPath: isFolder(file) ? new vscode.ThemeIcon("symbol-folder") : vscode.ThemeIcon.File,
    resourceUri: vscode.Uri.from({
      scheme: SCHEME,
      path: posix.join("/", file.path),
      query: file.kind,
    }),
    accessibilityInformation: { label: spoken },
  };
}

export function isFolder({ before, after }: FileChange): boolean {
  return [before, after].every((version) => version === null || version.kind === "folder");
}

/** The lines, and a change of mode, which no diff shows. */
export function measure({ added, removed, before, after }: FileChange): string {
  const [from, to] = [before?.mode?.toString(8), after?.mode?.toString(8)];
  const parts = [
    added > 0 && `+${added}`,
    removed > 0 && `−${removed}`,
    from && to && from !== to && `mode ${from} → ${to}`,
  ];
  return parts.filter(Boolean).join(" ");
}
