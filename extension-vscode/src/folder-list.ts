// A short list that the server gives for each workspace folder, kept live while its view shows.

import * as vscode from "vscode";
import { coalesce } from "./coalesce";
import { explain } from "./server/failure";
import { workspaceFolders } from "./server/folders";
import type { Server } from "./server/server";
import { DrawnTree } from "./tree";

const REST_MS = 1000;

export interface ListRow<T> {
  item: vscode.TreeItem;
  folder: string;
  /** What the row stands for. */
  subject?: T;
  children?: ListRow<T>[];
}

export class FolderList<T> extends DrawnTree<ListRow<T>> {
  constructor(
    id: string,
    server: Server,
    private readonly read: (folder: string) => Promise<ListRow<T>[]>,
  ) {
    super(id);
    this.listeners.push(
      this.view.onDidChangeVisibility(this.reload),
      server.onDidChange(this.reload),
      server.onDidDisconnect((reason) => this.redraw([], reason)),
    );
  }

  readonly reload = coalesce(REST_MS, async () => {
    if (!this.view.visible || !vscode.workspace.isTrusted) return;
    try {
      this.setRows(await this.readAll());
    } catch (error) {
      this.redraw([], explain(error));
    }
  });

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
