// The Review view: a preview's files, with a tick and a diff for each.
//
// A tick changes the request, and the server plans again. So what the view shows is always a
// preview that the server made, and that is the one which Apply names.

import * as vscode from "vscode";
import { drawFile } from "../file-items";
import { reportFailure } from "../messages";
import type { GoBack, PlannedFile } from "../protocol";
import type { Server } from "../server/server";
import { showDiffs, showFileDiff } from "../tabs/diffs";
import { drawGap } from "../timeline/items";
import { sentence } from "../words";
import { groupFiles, isWritten, type Plan, remarkOn } from "./plan";

export interface ReviewRow {
  item: vscode.TreeItem;
  file?: PlannedFile;
  children?: ReviewRow[];
}

export class Review implements vscode.TreeDataProvider<ReviewRow>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView<ReviewRow>("turnback.review", {
    treeDataProvider: this,
    manageCheckboxStateManually: true,
  });
  private readonly listener = this.view.onDidChangeCheckboxState(({ items }) => {
    for (const [{ file }, state] of items) {
      const ticked = state === vscode.TreeItemCheckboxState.Checked;
      if (file) this.amend((request) => (ticked ? tick : untick)(request, file.path));
    }
  });

  private open?: { plan: Plan; settle: (confirmed: Plan | undefined) => void };
  /** Changes to the request, one after another. Apply waits for them. */
  private amending = Promise.resolve();

  constructor(private readonly server: Server) {}

  /** Gives the plan as the person confirmed it, or nothing if they cancelled. */
  async confirm(plan: Plan): Promise<Plan | undefined> {
    this.open?.settle(undefined);
    const confirmed = new Promise<Plan | undefined>((settle) => (this.open = { plan, settle }));
    this.redraw();
    await vscode.commands.executeCommand("turnback.review.focus");
    return confirmed;
  }

  async apply(): Promise<void> {
    await this.amending;
    this.close(this.open?.plan);
  }

  cancel(): void {
    this.close(undefined);
  }

  overwrite({ file }: ReviewRow): void {
    if (!file) return;
    this.amend((request) => ({ ...request, overwrite: [...request.overwrite, file.path] }));
  }

  async showSelected(): Promise<void> {
    const file = this.view.selection[0]?.file;
    if (this.open && file) await showFileDiff(this.open.plan.request.folder, file, "now ↔ after");
  }

  async showAll(): Promise<void> {
    if (!this.open) return;
    const { request, preview } = this.open.plan;
    await showDiffs(request.folder, preview.files.filter(isWritten), preview.title);
  }

  getTreeItem({ item }: ReviewRow): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: ReviewRow): ReviewRow[] {
    if (parent || !this.open) return parent?.children ?? [];
    const { preview } = this.open.plan;
    const gaps = preview.gaps.map((gap) => ({ item: drawGap(gap) }));
    return [
      ...groupFiles(preview).map(({ heading, files }) => group(heading, files.map(fileRow))),
      ...(gaps.length > 0 ? [group("Not recorded", gaps)] : []),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.changed, this.listener).dispose();
  }

  private amend(change: (request: GoBack) => GoBack): void {
    const { open } = this;
    if (!open) return;
    this.amending = this.amending.then(async () => {
      try {
        const request = change(open.plan.request);
        open.plan = { request, preview: await this.server.request("turnback/preview", request) };
        this.redraw();
      } catch (error) {
        // The ticks on screen no longer match any plan, so nothing may be applied.
        if (this.open === open) this.cancel();
        void reportFailure(error);
      }
    });
  }

  private close(confirmed: Plan | undefined): void {
    this.open?.settle(confirmed);
    this.open = undefined;
    this.redraw();
  }

  private redraw(): void {
    const preview = this.open?.plan.preview;
    const said = preview && [`${preview.title}: ${sentence(preview.summary)}`, ...preview.notes];
    this.view.message = said?.join(" ");
    this.changed.fire(undefined);
    void vscode.commands.executeCommand("setContext", "turnback.reviewing", preview !== undefined);
  }
}

function tick(request: GoBack, path: string): GoBack {
  if (request.exclude.includes(path))
    return { ...request, exclude: without(request.exclude, path) };
  return { ...request, include: [...request.include, path] };
}

/** Takes back the last choice that made the file be written. */
function untick(request: GoBack, path: string): GoBack {
  for (const list of ["overwrite", "include"] as const) {
    if (request[list].includes(path)) return { ...request, [list]: without(request[list], path) };
  }
  return { ...request, exclude: [...request.exclude, path] };
}

function without(paths: string[], path: string): string[] {
  return paths.filter((other) => other !== path);
}

function group(heading: string, children: ReviewRow[]): ReviewRow {
  const item = new vscode.TreeItem(heading, vscode.TreeItemCollapsibleState.Expanded);
  item.id = heading;
  item.description = String(children.length);
  return { item, children };
}

function fileRow(file: PlannedFile): ReviewRow {
  const item = drawFile(file, remarkOn(file));
  item.id = `${file.verdict}/${file.path}`;
  item.contextValue = file.verdict;
  item.command = { command: "turnback.review.click", title: "Show Changes" };
  if (isWritten(file) || file.verdict === "keep") {
    const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
    item.checkboxState = {
      state: isWritten(file) ? Checked : Unchecked,
      accessibilityInformation: { label: `Change ${file.path}` },
    };
  }
  return { item, file };
}
