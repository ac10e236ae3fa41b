// A short list that the server gives for each workspace folder, kept live while its view shows.

import * as vscode from "vscode";
import { coalesce } from "./coalesce";
import { explain } from "./server/failure";
import { workspaceFolders } from "./server/folders";
import { server } from "./server/server";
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
    private readonly read: (folder: string) => Promise<ListRow<T>[]>,
  ) {
    super(id);
    this.view.onDidChangeVisibility(this.reload);
    server.onDidDisconnect((reason) => this.redraw([], reason));
  }

  /** A hidden list takes no rest, so that it is read as soon as it shows. */
  readonly reload = (): void => {
    if (this.view.visible && vscode.workspace.isTrusted) this.load();
  };

  private readonly load = coalesce(REST_MS, async () => {
    try {
      this.setRows(await this.readAll());
    } catch (error) {
      this.redraw([], explain(error));
    }
  });

  private async readAll(): Promise<ListRow<T>[]> {
    const groups = await Promise.all(
      workspaceFolders().map(async ({ name, path }) => {
        const item = new vscode.TreeItem(name, vscode.TreeItemCollapsibleState.Expanded);
        item.id = path;
        item.iconPath = new vscode.ThemeIcon("root-folder");
        return { item, folder: path, children: await this.read(path) };
      }),
    );
    return groups.length > 1 ? groups : (groups[0]?.children ?? []);
  }
}
