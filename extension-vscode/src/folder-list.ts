// A short list that the server gives for each workspace folder, kept live while its view shows.

import * as vscode from "vscode";
import { coalesce } from "./coalesce";
import { explain } from "./server/failure";
import { workspaceFolders } from "./server/folders";
import type { Server } from "./server/server";

const REST_MS = 1000;

export interface ListRow<T> {
  item: vscode.TreeItem;
  folder: string;
  /** What the row stands for. */
  subject?: T;
  children?: ListRow<T>[];
}

export class FolderList<T> implements vscode.TreeDataProvider<ListRow<T>>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<ListRow<T>>;
  private readonly listeners: vscode.Disposable[];
  private rows: ListRow<T>[] = [];

  constructor(
    id: string,
    server: Server,
    private readonly read: (folder: string) => Promise<ListRow<T>[]>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.listeners = [
      this.view.onDidChangeVisibility(this.reload),
      server.onDidChange(this.reload),
      server.onDidDisconnect((reason) => (this.view.message = reason)),
    ];
  }

  readonly reload = coalesce(REST_MS, async () => {
    if (!this.view.visible || !vscode.workspace.isTrusted) return;
    try {
      const rows = await this.readAll();
      this.view.message = undefined;
      // A row cannot be acted on while VS Code refreshes it.
      if (JSON.stringify(rows) === JSON.stringify(this.rows)) return;
      this.rows = rows;
      this.changed.fire(undefined);
    } catch (error) {
      this.view.message = explain(error);
    }
  });

  getTreeItem({ item }: ListRow<T>): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: ListRow<T>): ListRow<T>[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.changed, ...this.listeners).dispose();
  }

  private async readAll(): Promise<ListRow<T>[]> {
    const groups = await Promise.all(
      workspaceFolders().map(async ({ name, uri }) => {
        const item = new vscode.TreeItem(name, vscode.TreeItemCollapsibleState.Expanded);
        item.id = uri.fsPath;
        item.iconPath = new vscode.ThemeIcon("root-folder");
        return { item, folder: uri.fsPath, children: await this.read(uri.fsPath) };
      }),
    );
    return groups.length > 1 ? groups : (groups[0]?.children ?? []);
  }
}
