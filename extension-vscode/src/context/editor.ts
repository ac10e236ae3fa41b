// The Edit Context view: a session's conversation, with a tick for each run and checkpoint.
//
// A tick changes the request, and the server counts again. The boxes show the server's selection,
// which may differ from the ticks so that it stays coherent.

import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { inform, reportFailure, warn } from "../messages";
import type { ContextAction, ContextSelection } from "../protocol";
import type { RollbackFlow } from "../rollback/flow";
import { newRequest, REDO } from "../rollback/plan";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import type { Terminals } from "../tabs/terminals";
import type { RowNode } from "../timeline/nodes";
import { Tree } from "../tree";
import { sentence } from "../words";
import { type ContextRow, ContextRows } from "./rows";

const REST_MS = 500;

interface Draft {
  folder: string;
  session: string;
  /** By the id of a run or checkpoint. */
  ticks: Map<string, boolean>;
  rows: ContextRows;
  selection?: ContextSelection;
}

export class ContextEditor extends Tree<ContextRow> {
  private draft?: Draft;
  /** Counts, one after another. Apply waits for them. */
  private counting = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly flow: RollbackFlow,
    private readonly terminals: Terminals,
  ) {
    super("turnback.context", { manageCheckboxStateManually: true });
    this.listeners.push(
      server.onDidChange(coalesce(REST_MS, () => this.recount([]))),
      this.view.onDidChangeCheckboxState(({ items }) => {
        for (const [{ id, children }, state] of items) {
          for (const child of children) this.draft?.ticks.delete(child.id);
          this.draft?.ticks.set(id, state === vscode.TreeItemCheckboxState.Checked);
        }
        void this.recount(items.map(([row]) => row));
      }),
    );
  }

  async open({ folder, session }: RowNode): Promise<void> {
    this.draft = { folder, session: session.id, ticks: new Map(), rows: new ContextRows() };
    await this.recount([]);
    if (this.draft) await vscode.commands.executeCommand("turnback.context.focus");
  }

  async finish(action: Exclude<ContextAction, "preview">): Promise<void> {
    await this.counting;
    const { draft } = this;
    if (!draft?.selection) return;
    if (draft.selection.disabled !== null) return void warn(sentence(draft.selection.disabled));
    if (action === "apply") await this.terminals.confirmRestart(draft.session);
    if (this.draft !== draft) return;

    // Closed meanwhile, so that a second click does not write a second session.
    this.cancel();
    const { session, launch, label, checkpoint } = await withProgress(
      { title: "Writing the session", cancellable: false },
      () => this.request(draft, action),
    ).catch((error: unknown) => {
      this.draft ??= draft;
      this.draw();
      throw error;
    });
    if (launch) this.terminals.launch(session, launch);
    if (checkpoint !== null) this.offerRedo(draft, checkpoint, label).catch(reportFailure);
  }

  cancel(): void {
    this.draft = undefined;
    this.draw();
  }

  getTreeItem({ item }: ContextRow): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: ContextRow): ContextRow[] {
    return parent?.children ?? this.draft?.rows.top ?? [];
  }

  private request(
    { folder, session, ticks }: Draft,
    action: ContextAction,
  ): Promise<ContextSelection> {
    const named = (kept: boolean): string[] =>
      [...ticks.keys()].filter((id) => ticks.get(id) === kept);
    const params = { folder, session, drop: named(false), keep: named(true), action };
    return this.server.request("turnback/context", params);
  }

  /** The boxes of `toggled` have changed on screen, whatever the server makes of that. */
  private recount(toggled: ContextRow[]): Promise<void> {
    const { draft } = this;
    this.counting = this.counting.then(async () => {
      if (!draft || draft !== this.draft) return;
      try {
        draft.selection = await this.request(draft, "preview");
        const changed = draft.rows.update(draft.selection);
        if (this.draft === draft) this.draw(changed && [...toggled, ...changed]);
      } catch (error) {
        // The ticks on screen no longer match any selection, so nothing may be applied.
        if (this.draft === draft) this.cancel();
        void reportFailure(error);
      }
    });
    return this.counting;
  }

  private draw(rows: ContextRow[] | "all" = "all"): void {
    const selection = this.draft?.selection;
    const reasons = selection?.adjustments.map(({ reason }) => reason) ?? [];
    const said = [selection?.label, ...reasons, selection?.disabled];
    this.redraw(rows, said.flatMap((text) => (text ? sentence(text) : [])).join(" "));
    void vscode.commands.executeCommand("setContext", "turnback.editing", selection !== undefined);
  }

  private async offerRedo(
    { folder, session }: Draft,
    checkpoint: string,
    label: string,
  ): Promise<void> {
    if (await inform(`The context is now ${label}.`, REDO)) {
      await this.flow.start(newRequest({ folder, session, checkpoint, form: "redo" }));
    }
  }
}
