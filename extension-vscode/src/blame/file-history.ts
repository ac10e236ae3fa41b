// The File History view in the Explorer: every recorded version of one file, the newest first.

import { relative } from "node:path";
import * as vscode from "vscode";
import { measure } from "../changes";
import { coalesce } from "../coalesce";
import { runFlow } from "../dialogs/dialogs";
import { offerEventActions } from "../history/event-actions";
import { askFile } from "../history/paths";
import type { Page, Version } from "../protocol";
import { explain } from "../server/failure";
import { activeFile, locate, type Located } from "../server/folders";
import { type Listed, readPages } from "../server/pages";
import { server } from "../server/server";
import { showFileDiff } from "../tabs/diffs";
import { drawIcon, drawText } from "../timeline/items";
import { DrawnTree, pointedAt } from "../tree";
import { count, fullTime } from "../words";

const REST_MS = 1000;
const VERSIONS_AT_ONCE = 200;

/** The row without a version loads more. */
interface Row {
  item: vscode.TreeItem;
  version?: Version;
}

export class FileHistory extends DrawnTree<Row> {
  private file?: Located;
  private limit = VERSIONS_AT_ONCE;

  readonly commands = {
    showFileHistory: (uri?: vscode.Uri) => this.open(uri),
    "fileHistory.close": () => this.setFile(undefined),
    "fileHistory.click": () => this.click(),
    "fileHistory.restore": (row?: Row) => {
      const checkpoint = pointedAt(row).version?.id ?? undefined;
      return this.file && runFlow({ folder: this.file.folder, flow: "restoreVersion", checkpoint });
    },
    "fileHistory.actions": (row?: Row) => {
      const author = pointedAt(row).version?.author;
      return (
        author && this.file && offerEventActions(this.file.folder, author.label, author.actions)
      );
    },
  };

  constructor() {
    super("turnback.fileHistory");
    this.view.onDidChangeVisibility(this.read);
  }

  readonly reload = coalesce(REST_MS, () => this.read());

  private async open(uri?: vscode.Uri): Promise<void> {
    const given = uri ? locate(uri) : activeFile();
    await this.setFile(given ?? (await askFile("Show File History", uri?.fsPath)));
    await this.focus();
    this.read();
  }

  private async setFile(file: Located | undefined): Promise<void> {
    this.file = file;
    this.limit = VERSIONS_AT_ONCE;
    this.view.description = file && relative(file.folder, file.path);
    this.setRows([]);
    await vscode.commands.executeCommand("setContext", "turnback.hasFileHistory", Boolean(file));
  }

  private async click(): Promise<void> {
    const row = await this.justSelected();
    if (!row || !this.file) return;
    if (row.version)
      return showFileDiff(this.file.folder, row.version.change, row.version.author.label);
    this.limit += VERSIONS_AT_ONCE;
    this.read();
  }

  private readonly read = coalesce(0, async () => {
    const { file } = this;
    if (!file || !this.view.visible) return;
    try {
      const { items, total } = await readPages((page) => list(file, page), 0, this.limit);
      if (file !== this.file) return;
      // Counted from the oldest, a version keeps its number when a newer one comes.
      const rows = items.map((version, index) => draw(`${file.path}/${total - index}`, version));
      if (total > items.length) rows.push(drawMore(total - items.length));
      this.setRows(rows, total === 0 ? "No change to this file has been recorded." : undefined);
    } catch (error) {
      this.setRows([], explain(error));
    }
  });
}

async function list(file: Located, page: Page): Promise<Listed<Version>> {
  const { versions, total } = await server.request("turnback/versions", { ...file, page });
  return { items: versions, total };
}

const CLICK: vscode.Command = { command: "turnback.fileHistory.click", title: "Open" };

function draw(id: string, version: Version): Row {
  const { label, icon, time, prompt, actions, description: origin } = version.author;
  const description = [measure(version.change), origin].filter(Boolean).join(" · ");
  const item: vscode.TreeItem = {
    id,
    ...drawText(label, description),
    tooltip: [label, description, prompt, time && fullTime(time)].filter(Boolean).join("\n"),
    iconPath: drawIcon(icon, false),
    contextValue: `${actions.length > 0 ? "<actions>" : ""}${version.id ? "<restore>" : ""}`,
    command: CLICK,
  };
  return { item, version };
}

function drawMore(left: number): Row {
  const label = `${count(left, "older version")}…`;
  return { item: { label, iconPath: new vscode.ThemeIcon("ellipsis"), command: CLICK } };
}
