// The commands that act on a timeline row: the one that was right-clicked, or else the selected one.

import * as vscode from "vscode";
import type { Meter } from "../context/meter";
import type { Dialogs } from "../dialogs/dialogs";
import { inform } from "../messages";
import { pickFolder } from "../server/folders";
import type { Details } from "../tabs/details";
import { ROW_ACTIONS, runAction } from "./actions";
import { Navigation } from "./navigation";
import { hasRow, type Node, pointOf, type RowNode } from "./nodes";
import type { TimelineTree } from "./tree";

type Command = (...args: (Node | undefined)[]) => unknown;

export function timelineCommands(
  tree: TimelineTree,
  dialogs: Dialogs,
  details: Details,
  meter: Meter,
): Record<string, Command> {
  const navigation = new Navigation(tree, dialogs, details);

  const onRow =
    (act: (node: RowNode) => Promise<void>): Command =>
    async (...args) => {
      const node = tree.chosen(args);
      if (node && hasRow(node)) return act(node);
      void inform("Select a row in the Turnback timeline first.");
      await vscode.commands.executeCommand("turnback.timeline.focus");
    };

  const action = (kind: string): Command => onRow((node) => runAction(dialogs, kind, node));

  /** From the palette: the selected row's session, or else the one that the meter shows. */
  const onSession =
    (kind: string): Command =>
    (...args) => {
      let selected = tree.view.selection[0];
      while (selected && selected.kind !== "session") selected = selected.parent;
      const session = selected ?? meter.session;
      const given = args.length === 0 && session ? [session] : args;
      return action(kind)(...given);
    };

  return {
    ...Object.fromEntries(ROW_ACTIONS.map((kind) => [kind, action(kind)])),
    // From the palette it needs no row, and takes the newest rollback.
    redo: async (...args) => {
      if (args.length > 0) return action("redo")(...args);
      const selected = tree.view.selection[0];
      const session = selected && hasRow(selected) ? selected.session.id : undefined;
      await dialogs.run({
        folder: selected?.folder ?? (await pickFolder()),
        session,
        flow: "redo",
      });
    },
    editContext: onSession("editContext"),
    compact: onSession("compact"),
    bisect: onSession("bisect"),
    // A menu item's title is fixed, so an action with two labels needs two commands.
    retry: action("compact"),
    newLaneFromCommit: action("newLane"),
    showDetails: onRow((node) => details.show(node, { preview: false })),
    restoreFile: (...args) => {
      const node = tree.chosen(args);
      if (node?.kind !== "file") return;
      return dialogs.run({ ...pointOf(node.parent), flow: "restoreFile", path: node.file.path });
    },
    "timeline.click": () => navigation.click(),
    "timeline.enter": () => navigation.enter(),
    nextChange: () => navigation.showChange(1),
    previousChange: () => navigation.showChange(-1),
    find: async () => {
      await vscode.commands.executeCommand("turnback.timeline.focus");
      await vscode.commands.executeCommand("list.find");
    },
  };
}
