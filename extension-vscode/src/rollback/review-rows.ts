// The rows of the Review view. A file stays in the group where it first appeared, so that a tick
// never moves another row under the pointer.

import * as vscode from "vscode";
import { drawFile } from "../file-items";
import type { PlannedFile, Preview } from "../protocol";
import { drawGap } from "../timeline/items";
import { GAPS, rowsOf } from "./plan";

export interface ReviewRow {
  item: vscode.TreeItem;
  file?: PlannedFile;
  children?: ReviewRow[];
}

export class ReviewRows {
  top: ReviewRow[] = [];
  private files = new Map<string, ReviewRow & { group: string }>();
  private layout?: string;

  constructor(preview: Preview) {
    this.update(preview);
  }

  /** Returns the rows that changed, or nothing if there are other rows now. */
  update(preview: Preview): ReviewRow[] | undefined {
    const { groups, gaps } = preview;
    const changed: ReviewRow[] = [];
    const rows = rowsOf(preview).map((file) => {
      const item = drawPlanned(file);
      const row = this.files.get(file.path) ?? { item, group: file.group };
      if (JSON.stringify(row.item) !== JSON.stringify(item)) changed.push(row);
      return Object.assign(row, { item, file });
    });
    this.files = new Map(rows.map((row) => [row.file.path, row]));

    const layout = JSON.stringify([[...this.files.keys()], gaps]);
    if (layout === this.layout) return changed;
    this.layout = layout;
    this.top = [
      ...groups.map(({ name }) =>
        section(
          name,
          rows.filter((row) => row.group === name),
        ),
      ),
      section(
        GAPS,
        gaps.map((gap) => ({ item: drawGap(gap) })),
      ),
    ].flat();
    return undefined;
  }
}

function section(name: string, children: ReviewRow[]): ReviewRow[] {
  const item = new vscode.TreeItem(name, vscode.TreeItemCollapsibleState.Expanded);
  item.id = `group/${name}`;
  item.description = String(children.length);
  return children.length > 0 ? [{ item, children }] : [];
}

function drawMove(label: string, remark: string | null): vscode.TreeItem {
  const spoken = [label, "moved", remark].filter(Boolean).join(", ");
  return {
    label,
    description: remark ?? undefined,
    tooltip: spoken,
    iconPath: new vscode.ThemeIcon("arrow-right"),
    accessibilityInformation: { label: spoken },
  };
}

function drawPlanned(file: PlannedFile): vscode.TreeItem {
  const item =
    file.label === null ? drawFile(file, file.remark) : drawMove(file.label, file.remark);
  item.id = `file/${file.path}`;
  item.contextValue = file.verdict;
  item.command = { command: "turnback.review.click", title: "Show Changes" };
  if (file.ticked !== null) {
    const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
    item.checkboxState = {
      state: file.ticked ? Checked : Unchecked,
      accessibilityInformation: { label: `Change ${file.label ?? file.path}` },
    };
  }
  return item;
}
