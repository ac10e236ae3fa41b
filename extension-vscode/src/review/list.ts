// The Agent Changes view: the files that are left to review, their hunks, and the runs behind them.

import * as vscode from "vscode";
import { drawPath } from "../file-items";
import { FolderList, type ListRow } from "../folder-list";
import type { DialogParams, ReviewedFile, ReviewedRun } from "../protocol";
import { server } from "../server/server";
import { drawIcon, drawText } from "../timeline/items";

const CLICK = { command: "turnback.changes.click", title: "Open" };
const { Collapsed } = vscode.TreeItemCollapsibleState;

export interface Pending {
  /** What Keep and Undo act on. */
  target: Pick<DialogParams, "hunks" | "session" | "checkpoint">;
  /** What a click shows. */
  place?: { file: ReviewedFile; line: number };
}

export const changeList = new FolderList<Pending>("turnback.changes", async (folder) => {
  const { files, runs } = await server.request("turnback/review", { folder });
  const rows = files.map((file) => fileRow(folder, file));
  if (runs.length === 0) return rows;
  const item = { id: `${folder}/runs`, label: "By run", collapsibleState: Collapsed };
  return [{ item, folder, children: runs.map((run) => runRow(folder, run)) }, ...rows];
});

function fileRow(folder: string, file: ReviewedFile): ListRow<Pending> {
  const row = (item: vscode.TreeItem, { hunks }: Pick<ReviewedFile, "hunks">): ListRow<Pending> => {
    const target = { hunks: hunks.map(({ id }) => id) };
    const subject = { target, place: { file: { ...file, hunks }, line: hunks[0]?.line ?? 1 } };
    return { item: { ...item, contextValue: "pending", command: CLICK }, folder, subject };
  };
  const children = file.hunks.map((hunk) => {
    const item = { ...drawText(hunk.label, hunk.description), tooltip: hunk.description };
    return row({ ...item, id: `${folder}/hunk/${hunk.id}` }, { hunks: [hunk] });
  });
  const item = { ...drawPath(file, [file.description]), collapsibleState: Collapsed };
  return { ...row({ ...item, id: `${folder}/file/${file.path}` }, file), children };
}

function runRow(folder: string, run: ReviewedRun): ListRow<Pending> {
  const { session, checkpoint, label, description } = run;
  const item = {
    ...drawText(label, description),
    id: `${folder}/run/${session}/${checkpoint}`,
    iconPath: drawIcon("run", false),
    contextValue: "pending",
  };
  return { item, folder, subject: { target: { session, checkpoint } } };
}
