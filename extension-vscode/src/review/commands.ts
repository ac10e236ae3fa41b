// Keep, Undo, and moving from one hunk to the next.

import { basename } from "node:path";
import * as vscode from "vscode";
import { runFlow } from "../dialogs/dialogs";
import type { ListRow } from "../folder-list";
import { inform, mention } from "../messages";
import { activeFile, pickFolder } from "../server/folders";
import { server } from "../server/server";
import { showText } from "../tabs/diffs";
import { pointedAt } from "../tree";
import { changeList, type Pending } from "./list";
import { type Hunks, linesOf, type Marks } from "./marks";

export function reviewCommands(marks: Marks): Record<string, (...args: never[]) => unknown> {
  const onHunk = (flow: string) => async (clicked?: Hunks) => {
    const { folder, hunks } = clicked ?? (await atCursor(marks));
    await runFlow({ folder, flow, hunks });
  };
  const onRow = (flow: string) => (row?: ListRow<Pending>) => {
    const { folder, subject } = pointedAt(row);
    return runFlow({ folder, flow, ...subject?.target });
  };
  return {
    keepHunk: onHunk("keepHunks"),
    undoHunk: onHunk("undoHunks"),
    nextHunk: () => goToHunk(marks, 1),
    previousHunk: () => goToHunk(marks, -1),
    "hunk.show": showPatch,
    "changes.keep": onRow("keepHunks"),
    "changes.undo": onRow("undoHunks"),
    "changes.click": openSelected,
    showAgentChanges: () => changeList.focus(),
  };
}

async function atCursor(marks: Marks): Promise<Hunks> {
  const [editor, file] = [vscode.window.activeTextEditor, activeFile()];
  if (editor && file) {
    const { start, end } = editor.selection;
    const hunks = (await marks.hunksIn(editor.document)).filter((hunk) => {
      const lines = linesOf(hunk, editor.document);
      return lines.start.line <= end.line && start.line <= lines.end.line;
    });
    if (hunks.length > 0) return { ...file, hunks: hunks.map(({ id }) => id) };
  }
  void inform("Put the cursor on a marked line first.");
  throw new vscode.CancellationError();
}

/** After a file's last hunk comes the next file's first, and after the last file the first. */
async function goToHunk(marks: Marks, step: 1 | -1): Promise<void> {
  const ahead = <T>(items: T[]): T[] => (step > 0 ? items : [...items].reverse());
  const [editor, file] = [vscode.window.activeTextEditor, activeFile()];
  if (editor && file) {
    const { document, selection } = editor;
    const next = ahead(await marks.hunksIn(document)).find(
      (hunk) => (linesOf(hunk, document).start.line - selection.active.line) * step > 0,
    );
    if (next) return reveal(file.path, next.line, false);
  }
  const folder = file?.folder ?? (await pickFolder());
  const { files, summary } = await server.request("turnback/review", { folder });
  const open = ahead(files.filter(({ kind, hunks }) => kind !== "deleted" && !hunks[0]?.binary));
  const here = open.findIndex((one) => vscode.Uri.file(one.file).fsPath === file?.path);
  const next = open[(here + 1) % open.length];
  const hunk = next && ahead(next.hunks)[0];
  if (hunk) return reveal(next.file, hunk.line, false);
  if (files.length > 0) await changeList.focus();
  mention(summary);
}

async function reveal(file: string, line: number, preserveFocus: boolean): Promise<void> {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  const options = { selection, preserveFocus, preview: true };
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), options);
}

async function openSelected(): Promise<void> {
  const row = await changeList.justSelected();
  if (!row?.subject?.place) return;
  const { file, line } = row.subject.place;
  if (file.kind !== "deleted") return reveal(file.file, line, true);
  await showPatch({ folder: row.folder, path: file.file, hunks: file.hunks.map(({ id }) => id) });
}

async function showPatch({ folder, path, hunks }: Hunks): Promise<void> {
  const { files } = await server.request("turnback/review", { folder, path, patch: true });
  const shown = files[0]?.hunks.filter(({ id }) => hunks.includes(id)) ?? [];
  if (shown.length === 0) return void inform("Save the file first. This hunk has been edited.");
  const text = shown.map(({ description, patch }) => `# ${description}\n${patch}`).join("");
  await showText(`${basename(path)}.diff`, text);
}
