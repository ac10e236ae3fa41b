// The Review view: a preview's files, with a tick and a diff for each.
//
// A tick changes the request, and the server plans again. So what the view shows is always a
// preview that the server made, and that is the one which Apply names.

import * as vscode from "vscode";
import { inform, reportFailure } from "../messages";
import type { FileChoice } from "../protocol";
import type { Server } from "../server/server";
import { showDiffs, showFileDiff } from "../tabs/diffs";
import { pointedAt, Tree } from "../tree";
import { sentence } from "../words";
import type { Plan } from "./plan";
import { type ReviewRow, ReviewRows } from "./review-rows";

export class Review extends Tree<ReviewRow> {
  private open?: { plan: Plan; rows: ReviewRows; settle: (confirmed: Plan | undefined) => void };
  /** Changes to the request, one after another. Apply waits for them. */
  private amending = Promise.resolve();

  constructor(private readonly server: Server) {
    super("turnback.review", { manageCheckboxStateManually: true });
    this.listeners.push(
      this.view.onDidChangeCheckboxState(({ items }) => {
        for (const [row, state] of items) {
          this.amend(row, state === vscode.TreeItemCheckboxState.Checked ? "tick" : "untick");
        }
      }),
    );
  }

  /** Gives the plan as the person confirmed it, or nothing if they cancelled. */
  async confirm(plan: Plan): Promise<Plan | undefined> {
    this.open?.settle(undefined);
    const rows = new ReviewRows(plan.preview);
    const confirmed = new Promise<Plan | undefined>(
      (settle) => (this.open = { plan, rows, settle }),
    );
    this.draw();
    await vscode.commands.executeCommand("turnback.review.focus");
    return confirmed;
  }

  async apply(): Promise<void> {
    const seen = this.open?.plan;
    await this.amending;
    if (this.open?.plan === seen) this.close(seen);
    else if (this.open) void inform("The preview has just changed. Look at it, then choose Apply.");
  }

  cancel(): void {
    if (this.open) this.close(undefined);
  }

  overwrite(row?: ReviewRow): void {
    this.amend(pointedAt(row), "overwrite");
  }

  async showSelected(): Promise<void> {
    const file = (await this.justSelected())?.file;
    if (!this.open || !file) return;
    const { request, preview } = this.open.plan;
    if (file.label === null) return showFileDiff(request.folder, file, "now ↔ after");
    const moved = preview.files.filter((other) => other === file || other.partOf === file.path);
    await showDiffs(request.folder, moved, file.label);
  }

  async showAll(): Promise<void> {
    if (!this.open) return;
    const { request, preview } = this.open.plan;
    const written = preview.files.filter(({ ticked }) => ticked);
    await showDiffs(request.folder, written, preview.title);
  }

  getTreeItem({ item }: ReviewRow): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: ReviewRow): ReviewRow[] {
    return (parent ? parent.children : this.open?.rows.top) ?? [];
  }

  private amend(row: ReviewRow, choice: FileChoice): void {
    const { open } = this;
    const path = row.file?.path;
    if (!open || path === undefined) return;
    this.amending = this.amending.then(async () => {
      try {
        const amendment = { request: open.plan.request, path, choice };
        const request = await this.server.request("turnback/amend", amendment);
        open.plan = { request, preview: await this.server.request("turnback/preview", request) };
        const changed = open.rows.update(open.plan.preview);
        // Its box was toggled on screen, whatever the server made of that.
        if (this.open === open) this.draw(changed && [row, ...changed]);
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
    this.draw();
  }

  private draw(rows: ReviewRow[] | "all" = "all"): void {
    const preview = this.open?.plan.preview;
    const said = preview && [`${preview.title}: ${sentence(preview.summary)}`, ...preview.notes];
    this.redraw(rows, said?.join(" "));
    void vscode.commands.executeCommand("setContext", "turnback.reviewing", preview !== undefined);
  }
}
