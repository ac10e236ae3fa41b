// The commands that act on a timeline row: the one that was right-clicked, or else the selected one.

import * as vscode from "vscode";
import type { Meter } from "../context/meter";
import { inform } from "../messages";
import type { Details } from "../tabs/details";
import type { Actions, RowAction } from "./actions";
import { Navigation } from "./navigation";
import { hasRow, type Node, type RowNode } from "./nodes";
import type { TimelineTree } from "./tree";

type Command = (...args: (Node | undefined)[]) => unknown;

export function timelineCommands(
  tree: TimelineTree,
  actions: Actions,
  details: Details,
  meter: Meter,
): Record<string, Command> {
  const navigation = new Navigation(tree, actions, details);

  const onRow =
    (act: (node: RowNode) => Promise<void>): Command =>
    async (...args) => {
      const node = tree.chosen(args);
      if (node && hasRow(node)) return act(node);
      void inform("Select a row in the Turnback timeline first.");
      await vscode.commands.executeCommand("turnback.timeline.focus");
    };

  /** From the palette: the selected row's session, or else the one that the meter shows. */
  const onSession =
    (kind: RowAction): Command =>
    (...args) => {
      let selected = tree.view.selection[0];
      while (selected && selected.kind !== "session") selected = selected.parent;
      const session = selected ?? meter.session;
      const given = args.length === 0 && session ? [session] : args;
      return onRow((node) => actions.run(kind, node))(...given);
    };

  const kinds = Object.keys(actions.handlers) as RowAction[];
  return {
    ...Object.fromEntries(kinds.map((kind) => [kind, onRow((node) => actions.run(kind, node))])),
    // From the palette it needs no row, and takes the newest rollback.
    redo: (...args) =>
      args.length > 0
        ? onRow((node) => actions.run("redo", node))(...args)
        : actions.redoNewest(tree.view.selection[0]),
    editContext: onSession("editContext"),
    compact: onSession("compact"),
    bisect: onSession("bisect"),
    // A menu item's title is fixed, so an action with two labels needs two commands.
    retry: onRow((node) => actions.run("compact", node)),
    newLaneFromCommit: onRow((node) => actions.run("newLane", node)),
    undoCommit: () => actions.undoCommit(),
    showDetails: onRow((node) => details.show(node, { preview: false })),
    restoreFile: (...args) => {
      const node = tree.chosen(args);
      return node?.kind === "file" && actions.restoreFile(node);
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
