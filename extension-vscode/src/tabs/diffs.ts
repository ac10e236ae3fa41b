// Recorded file versions, in VS Code's own diff editors.

import { posix } from "node:path";
import * as vscode from "vscode";
import { isFolder } from "../file-items";
import { inform } from "../messages";
import type { DiffParams, FileChange, FileVersion } from "../protocol";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";

const SCHEME = "turnback";

/** The query of a version's URI: stored content, or the text to show in its place. */
type Source = { folder: string; content: string } | { text: string };

export function provideVersions(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent({ query }, cancellation) {
      const source = JSON.parse(query) as Source;
      if ("text" in source) return source.text;
      return (await server.request("turnback/content", source, { cancellation })).text;
    },
  });
}

export async function showFileDiff(folder: string, file: FileChange, title: string): Promise<void> {
  if (isFolder(file)) return;
  await vscode.commands.executeCommand(
    "vscode.diff",
    versionUri(folder, file.path, file.before),
    versionUri(folder, file.path, file.after),
    `${posix.basename(file.path)} (${title})`,
    { preview: true, preserveFocus: true },
  );
}

export async function showChanges(server: Server, what: Omit<DiffParams, "patch">): Promise<void> {
  const { files, title } = await withProgress({ title: "Comparing", cancellable: true }, (how) =>
    server.request("turnback/diff", { ...what, patch: false }, how),
  );
  await showDiffs(what.folder, files, title);
}

/** `summaries` are shown side by side above the files. */
export async function showDiffs(
  folder: string,
  files: FileChange[],
  title: string,
  summaries?: [left: string, right: string],
): Promise<void> {
  const entries = files
    .filter((file) => !isFolder(file))
    .map(({ path, before, after }) => [
      versionUri(folder, path, after ?? before),
      before ? versionUri(folder, path, before) : undefined,
      after ? versionUri(folder, path, after) : undefined,
    ]);
  if (summaries) {
    const [left, right] = summaries.map((text) => sourceUri("(Summary)", { text }));
    entries.unshift([right, left, right]);
  }
  if (entries.length > 0) await vscode.commands.executeCommand("vscode.changes", title, entries);
  else void inform(`${title}: ${files.length > 0 ? "only folders" : "no files"} differ.`);
}

function versionUri(folder: string, path: string, version: FileVersion | null): vscode.Uri {
  const source: Source = version?.content
    ? { folder, content: version.content }
    : { text: version?.kind === "notCaptured" ? "(This version was not captured.)" : "" };
  return sourceUri(path, source);
}

function sourceUri(path: string, source: Source): vscode.Uri {
  const query = JSON.stringify(source);
  return vscode.Uri.from({ scheme: SCHEME, path: posix.join("/", path), query });
}
