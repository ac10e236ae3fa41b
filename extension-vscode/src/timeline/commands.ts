// The commands that act on a timeline row: the one that was right-clicked, or else the selected one.

import * as vscode from "vscode";
import { meteredSession } from "../context/meter";
import { runFlow } from "../dialogs/dialogs";
import { inform } from "../messages";
import { pickFolder } from "../server/folders";
import { showDetails } from "../tabs/details";
import { ROW_ACTIONS, runAction } from "./actions";
import { Navigation } from "./navigation";
import type { Node, RowNode } from "./nodes";
import { timeline } from "./tree";

type Command = (...args: (Node | undefined)[]) => unknown;

const navigation = new Navigation();

const onRow =
  (act: (node: RowNode) => Promise<void>): Command =>
  async (...args) => {
    const node = timeline.chosen(args);
    if (node && "row" in node) return act(node);
    void inform("Select a row in the Turnback timeline first.");
    await timeline.focus();
  };

const action = (kind: string): Command => onRow((node) => runAction(kind, node));

/** From the palette: the selected row's session, or else the one that the meter shows. */
const onSession =
  (kind: string): Command =>
  (...args) => {
    let selected = timeline.view.selection[0];
    while (selected && selected.kind !== "session") selected = selected.parent;
    const session = selected ?? meteredSession();
    const given = args.length === 0 && session ? [session] : args;
    return action(kind)(...given);
  };

export const timelineCommands: Record<string, Command> = {
  ...Object.fromEntries(ROW_ACTIONS.map((kind) => [kind, action(kind)])),
  // From the palette it needs no row, and takes the newest rollback.
  redo: async (...args) => {
    if (args.length > 0) return action("redo")(...args);
    const selected = timeline.view.selection[0];
    const session = selected && "row" in selected ? selected.session.id : undefined;
    await runFlow({ folder: selected?.folder ?? (await pickFolder()), session, flow: "redo" });
  },
  editContext: onSession("editContext"),
  compact: onSession("compact"),
  bisect: onSession("bisect"),
  // A menu item's title is fixed, so an action with two labels needs two commands.
  redoThis: action("redo"),
  retry: action("compact"),
  newLaneFromCommit: action("newLane"),
  showDetails: onRow((node) => showDetails(node, { preview: false })),
  restoreFile: (...args) => {
    const node = timeline.chosen(args);
    if (node?.kind !== "file") return;
    return runFlow({ ...node.parent.subject, flow: "restoreFile", path: node.file.path });
  },
  showTimeline: () => timeline.focus(),
  "timeline.click": () => navigation.click(),
  "timeline.enter": () => navigation.enter(),
  nextChange: () => navigation.showChange(1),
  previousChange: () => navigation.showChange(-1),
  find: async () => {
    await timeline.focus();
    await vscode.commands.executeCommand("list.find");
  },
};
