// The rows of the Edit Context view.

import * as vscode from "vscode";
import type { ContextRun, ContextSelection, Icon } from "../protocol";
import { DIMMED } from "../timeline/decorations";
import { drawIcon } from "../timeline/items";

export interface ContextRow {
  /** A run's or a checkpoint's. */
  id: string;
  item: vscode.TreeItem;
  children: ContextRow[];
}

export class ContextRows {
  top: ContextRow[] = [];
  /** A row keeps its object, by which VS Code knows it. */
  private readonly known = new Map<string, ContextRow>();
  private layout?: string;

  /** Returns the rows that changed, or nothing if there are other rows now. */
  update({ runs }: ContextSelection): ContextRow[] | undefined {
    const changed: ContextRow[] = [];
    const adopt = (id: string, item: vscode.TreeItem, children: ContextRow[] = []): ContextRow => {
      const row = this.known.get(id) ?? { id, item, children };
      if (JSON.stringify(row.item) !== JSON.stringify(item)) changed.push(row);
      this.known.set(id, row);
      return Object.assign(row, { item, children });
    };
    this.top = runs.map((run) => {
      const items = run.items.map((item) => adopt(item.id, draw(item, item.icon)));
      const collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
      return adopt(run.id, { ...draw(run, "run"), collapsibleState }, items);
    });

    const layout = JSON.stringify(runs.map(({ items }) => items.map(({ id }) => id)));
    const same = layout === this.layout;
    this.layout = layout;
    return same ? changed : undefined;
  }
}

function draw(
  { id, label, description, kept }: Omit<ContextRun, "items">,
  icon: Icon,
): vscode.TreeItem {
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  return {
    id,
    label,
    description,
    tooltip: `${label}\n${description}`,
    iconPath: drawIcon(icon, !kept),
    resourceUri: kept ? undefined : DIMMED,
    checkboxState: {
      state: kept ? Checked : Unchecked,
      accessibilityInformation: { label: `Keep ${label}` },
    },
    accessibilityInformation: { label: `${label}, ${description}` },
  };
}
