// Recorded file versions, in VS Code's own diff editors.

import { posix } from "node:path";
import * as vscode from "vscode";
import { isFolder } from "../changes";
import { inform, reportFailure } from "../messages";
import type { Diffs, FileChange, FileVersion } from "../protocol";
import { server } from "../server/server";

const SCHEME = "turnback";

/** The multi-file diff editor loads and compares all its files before it draws the first. */
const FILES_AT_ONCE = 50;

/** The query of a version's URI: stored content, or the text to show in its place. */
type Source = { folder: string; content: string } | { text: string };

export function provideVersions(): vscode.Disposable {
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

export async function showDiffs(folder: string, { title, files, sides }: Diffs): Promise<void> {
  const entries = files
    .filter((file) => !isFolder(file))
    .map(({ path, before, after }) => [
      versionUri(folder, path, after ?? before),
      before ? versionUri(folder, path, before) : undefined,
      after ? versionUri(folder, path, after) : undefined,
    ]);
  const [left, right] = sides.map(({ summary }) => sourceUri("(Summary)", { text: summary }));
  if (right) entries.unshift([right, left, right]);
  if (entries.length > 0) await showEntries(title, entries, 0);
  else void inform(`${title}: ${files.length > 0 ? "only folders" : "no files"} differ.`);
}

/** Shows some from `start` on, and offers the rest. */
async function showEntries(title: string, entries: unknown[], start: number): Promise<void> {
  const show = (title: string, some: unknown[]): Thenable<unknown> =>
    vscode.commands.executeCommand("vscode.changes", title, some);
  if (entries.length <= FILES_AT_ONCE) return void (await show(title, entries));

  const end = Math.min(start + FILES_AT_ONCE, entries.length);
  const part = `${start + 1} to ${end} of ${entries.length}`;
  await show(`${title}, ${part}`, entries.slice(start, end));
  const offer = async (): Promise<void> => {
    const [next, all] = ["Show Next", "Show All"];
    const choice = await inform(`Showing files ${part}.`, next, all);
    if (choice === next) await showEntries(title, entries, end);
    if (choice === all) await show(title, entries);
  };
  if (end < entries.length) offer().catch(reportFailure);
}

export async function showText(name: string, text: string): Promise<void> {
  const options = { viewColumn: vscode.ViewColumn.Beside, preview: true, preserveFocus: true };
  await vscode.window.showTextDocument(sourceUri(name, { text }), options);
}

function versionUri(folder: string, path: string, version: FileVersion | null): vscode.Uri {
  const source: Source = version?.content
    ? { folder, content: version.content }
    : { text: version?.placeholder ?? "" };
  return sourceUri(path, source);
}

function sourceUri(path: string, source: Source): vscode.Uri {
  const query = JSON.stringify(source);
  return vscode.Uri.from({ scheme: SCHEME, path: posix.join("/", path), query });
}
