// The rows of the Edit Context view.

import * as vscode from "vscode";
import type {
  Adjustment,
  CheckpointKind,
  ContextItem,
  ContextRun,
  ContextSelection,
  Icon,
} from "../protocol";
import { DIMMED } from "../timeline/decorations";
import { drawIcon } from "../timeline/items";
import { count } from "../words";

const ICONS: Partial<Record<CheckpointKind, Icon>> = {
  prompt: "prompt",
  reply: "reply",
  reasoning: "reasoning",
  compaction: "compaction",
};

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
  update({ runs, adjustments }: ContextSelection): ContextRow[] | undefined {
    const changed: ContextRow[] = [];
    const adopt = (id: string, item: vscode.TreeItem, children: ContextRow[] = []): ContextRow => {
      const row = this.known.get(id) ?? { id, item, children };
      if (JSON.stringify(row.item) !== JSON.stringify(item)) changed.push(row);
      this.known.set(id, row);
      return Object.assign(row, { item, children });
    };
    this.top = runs.map((run) => {
      const items = run.items.map((item) => adopt(item.id, drawItem(item, adjustments)));
      return adopt(run.id, drawRun(run), items);
    });

    const layout = JSON.stringify(runs.map(({ items }) => items.map(({ id }) => id)));
    const same = layout === this.layout;
    this.layout = layout;
    return same ? changed : undefined;
  }
}

function drawRun({ id, label, items }: ContextRun): vscode.TreeItem {
  const kept = items.filter((item) => item.kept);
  const tokens = kept.reduce((sum, item) => sum + (item.summarised ? 0 : item.tokens), 0);
  const facts = [
    kept.length < items.length && `${kept.length} of ${items.length} kept`,
    kept.every((item) => item.summarised) ? "summarised" : count(tokens, "token"),
  ];
  return {
    ...draw(id, label, "run", kept.length > 0, kept.length > 0 ? facts : ["left out"]),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
  };
}

function drawItem(item: ContextItem, adjustments: Adjustment[]): vscode.TreeItem {
  const { id, label, kind, kept, summarised, tokens } = item;
  const reason = adjustments.find(({ checkpoint }) => checkpoint === id)?.reason;
  const size = !kept ? "left out" : summarised ? "summarised" : count(tokens, "token");
  return draw(id, label, ICONS[kind] ?? "tool", kept, [size, reason]);
}

function draw(
  id: string,
  label: string,
  icon: Icon,
  kept: boolean,
  facts: (string | false | undefined)[],
): vscode.TreeItem {
  const description = facts.filter(Boolean).join(" · ");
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
