// How a node is drawn. Labels, descriptions and tooltips are plain strings, which VS Code shows
// as they are.

import * as vscode from "vscode";
import { drawFile } from "../file-items";
import { lookOf } from "../icons";
import type { Gap, Icon, Row } from "../protocol";
import { ago, fullTime } from "../words";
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
      return drawAged(node.row, node.session.updated);
    case "run":
      return drawAged(node.row, node.run.time);
    case "checkpoint":
      return { ...drawTimed(node.row, node.checkpoint.time, node.checkpoint.head), command: CLICK };
    case "file": {
      const item = { ...drawFile(node.file), contextValue: "file", command: CLICK };
      // The path stays, since it chooses the file's icon.
      const dimmed = item.resourceUri?.with({ scheme: DIMMED.scheme });
      return node.parent.row.dimmed ? { ...item, resourceUri: dimmed } : item;
    }
    case "gap":
      return drawGap(node.gap);
    case "more":
      return { label: node.label, iconPath: new vscode.ThemeIcon("ellipsis"), command: CLICK };
  }
}

/** With how long ago it was. */
export function drawAged(row: Row, time: string): vscode.TreeItem {
  const description = [ago(time), row.description].filter(Boolean).join(" · ");
  return drawTimed({ ...row, description }, time, false);
}

function drawTimed(row: Row, time: string, head: boolean): vscode.TreeItem {
  const state = row.dimmed ? "not in the conversation" : head ? "the conversation is here" : "";
  const item = drawRow({ ...row, tooltip: `${row.tooltip}\n${fullTime(time)}` }, state);
  return head && !row.dimmed ? { ...item, resourceUri: HEAD } : item;
}

export function drawRow(row: Row, state = ""): vscode.TreeItem {
  return {
    ...drawText(row.label, row.description, state),
    tooltip: row.tooltip,
    iconPath: drawIcon(row.icon, row.dimmed),
    resourceUri: row.dimmed ? DIMMED : undefined,
    // The menus in package.json look in this for their action, and for the icon if that names it.
    contextValue: `row ${row.icon} ${row.actions.map(({ kind }) => `<${kind}>`).join("")}`,
  };
}

/** Only a screen reader says `state`. */
export function drawText(label: string, description: string, state = ""): vscode.TreeItem {
  const spoken = [label, description, state].filter(Boolean).join(", ");
  return { label, description, accessibilityInformation: { label: spoken } };
}

export function drawGap({ path, reason }: Gap): vscode.TreeItem {
  const text = path === null ? reason : `${path}: ${reason}`;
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
