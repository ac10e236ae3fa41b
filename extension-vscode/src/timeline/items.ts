// How a node is drawn. Labels, descriptions and tooltips are plain strings, which VS Code shows
// as they are.

import * as vscode from "vscode";
import { drawFile } from "../file-items";
import { lookOf } from "../icons";
import type { Gap, Icon, Row } from "../protocol";
import { ago, describeGap, fullTime } from "../words";
import { DIMMED, DIMMED_COLOR, HEAD } from "./decorations";
import { hasChildren, type Node } from "./nodes";

/** Takes no arguments, since VS Code forgets those whenever the row is refreshed. */
const CLICK: vscode.Command = { command: "turnback.timeline.click", title: "Open" };

export function drawNode(node: Node, expanded: boolean): vscode.TreeItem {
  const item = draw(node);
  item.id = node.id;
  if (hasChildren(node)) {
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    item.collapsibleState = expanded ? Expanded : Collapsed;
  }
  return item;
}

function draw(node: Node): vscode.TreeItem {
  switch (node.kind) {
    case "folder":
      return { label: node.name, iconPath: new vscode.ThemeIcon("root-folder") };
    case "session":
      return drawRow(withAge(node.session.row, node.session.updated), node.session.updated);
    case "run":
      return drawRow(withAge(node.run.row, node.run.time), node.run.time);
    case "checkpoint": {
      const { row, time, head } = node.checkpoint;
      return { ...drawRow(row, time, head), command: CLICK };
    }
    case "file": {
      const item = { ...drawFile(node.file), contextValue: "file", command: CLICK };
      // The path stays, since it chooses the file's icon.
      const dimmed = item.resourceUri?.with({ scheme: DIMMED.scheme });
      return node.parent.checkpoint.row.dimmed ? { ...item, resourceUri: dimmed } : item;
    }
    case "gap":
      return drawGap(node.gap);
    case "more":
      return { label: node.label, iconPath: new vscode.ThemeIcon("ellipsis"), command: CLICK };
  }
}

export function withAge(row: Row, time: string): Row {
  return { ...row, description: [ago(time), row.description].filter(Boolean).join(" · ") };
}

export function drawRow(row: Row, time: string, head = false): vscode.TreeItem {
  const state = row.dimmed ? "not in the conversation" : head ? "the conversation is here" : "";
  return {
    label: row.label,
    description: row.description,
    tooltip: `${row.tooltip}\n${fullTime(time)}`,
    iconPath: drawIcon(row.icon, row.dimmed),
    resourceUri: row.dimmed ? DIMMED : head ? HEAD : undefined,
    contextValue: menuOf(row),
    accessibilityInformation: {
      label: [row.label, row.description, state].filter(Boolean).join(", "),
    },
  };
}

/** The menus in package.json look in this for their action, and for the icon if that names it. */
export function menuOf({ icon, actions }: Row): string {
  return `row ${icon} ${actions.map(({ kind }) => `<${kind}>`).join("")}`;
}

export function drawGap(gap: Gap): vscode.TreeItem {
  const text = describeGap(gap);
  return {
    label: text,
    tooltip: text,
    iconPath: drawIcon("warning", false),
    accessibilityInformation: { label: `Warning: ${text}` },
  };
}

export function drawIcon(icon: Icon, dimmed: boolean, tint?: string): vscode.ThemeIcon {
  const [name, own] = lookOf(icon);
  const color = dimmed ? DIMMED_COLOR : (tint ?? own);
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}
