// What all tree views share.
//
// While VS Code refreshes a branch it cannot name the branch's rows, and drops what is done to
// them. So a view redraws only what has changed, and no command takes its row for granted.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { inform } from "./messages";
import { subscriptions } from "./subscriptions";

export abstract class Tree<Row> implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;
  private wasShown = false;

  constructor(
    private readonly id: string,
    options: Partial<vscode.TreeViewOptions<Row>> = {},
  ) {
    this.view = vscode.window.createTreeView(id, { ...options, treeDataProvider: this });
    subscriptions.push(this.view);
  }

  abstract getTreeItem(row: Row): vscode.TreeItem;
  abstract getChildren(parent?: Row): vscode.ProviderResult<Row[]>;

  /** The row that was just clicked, once a refresh that is under way has ended. */
  async justSelected(): Promise<Row | undefined> {
    for (let tries = 0; tries < 125 && this.view.selection.length === 0; tries++)
      await setTimeout(40);
    return this.view.selection[0];
  }

  /** The row that a menu passed to its command. From the palette, the selected one. */
  chosen(args: (Row | undefined)[]): Row | undefined {
    return args.length > 0 ? pointedAt(args[0]) : this.view.selection[0];
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${this.id}.focus`);
  }

  /** Redraws these rows, or all of them, and sets the line above the list. */
  protected redraw(rows: Row[] | "all", message: string | undefined): void {
    // VS Code takes a first update at once and holds back those that follow it closely. Rows that
    // came second would be redrawn just as the person, who has read the message, clicks one.
    if (rows === "all") this.changed.fire(undefined);
    else if (rows.length > 0) this.changed.fire(rows);
    // A view that was closed at first gives its rows no room for two seconds, or until it gets a message.
    const isFirstShown = this.view.visible && !this.wasShown;
    this.wasShown ||= isFirstShown;
    if (isFirstShown || (message ?? "") !== (this.view.message ?? "")) this.view.message = message;
  }
}

/** A tree whose rows come already drawn, and all at once. */
export class DrawnTree<Row extends { item: vscode.TreeItem; children?: Row[] }> extends Tree<Row> {
  private rows: Row[] = [];

  getTreeItem({ item }: Row): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  protected setRows(rows: Row[], message?: string): void {
    const same = JSON.stringify(rows) === JSON.stringify(this.rows);
    if (!same) this.rows = rows;
    this.redraw(same ? [] : "all", message);
  }
}

/** During a refresh a menu passes nothing. The selected row is not what the person pointed at. */
export function pointedAt<Row>(row: Row | undefined): Row {
  if (row !== undefined) return row;
  void inform("The list was being updated, so nothing was done. Try again.");
  throw new vscode.CancellationError();
}
