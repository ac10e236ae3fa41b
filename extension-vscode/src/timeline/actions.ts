// What each action on a row does. Which ones a row has, and which are available, is the server's
// to say.

import * as vscode from "vscode";
import { checkAvailable } from "../availability";
import type { ContextEditor } from "../context/editor";
import type { LaneAction } from "../lanes/commands";
import { makeLane } from "../lanes/making";
import { mention } from "../messages";
import type { ActionKind, GoBack } from "../protocol";
import type { RollbackFlow } from "../rollback/flow";
import { newRequest } from "../rollback/plan";
import { pickFolder } from "../server/folders";
import type { Server } from "../server/server";
import type { Continuing } from "../sessions/continuing";
import type { Programs } from "../sessions/programs";
import { showChanges } from "../tabs/diffs";
import type { Terminals } from "../tabs/terminals";
import { type FileNode, hasRow, type Node, pointOf, type RowNode, rowOf } from "./nodes";

export type RowAction = Exclude<ActionKind, LaneAction | "reveal" | "export" | "request">;

const GOING_BACK: ActionKind[] = ["rollback", "rollbackBefore", "revert", "restoreExact", "redo"];

export class Actions {
  readonly handlers: Record<RowAction, (node: RowNode) => unknown> = {
    rollback: (node) => this.goBack(node, { form: "rollback" }),
    rollbackBefore: (node) => this.goBack(node, { form: "rollback", before: true }),
    revert: (node) => this.goBack(node, { form: "revert" }),
    restoreExact: (node) => this.goBack(node, { form: "exact" }),
    redo: ({ folder, session }) =>
      this.flow.start(newRequest({ folder, session: session.id, form: "redo" })),
    continue: (node) => this.continuing.here(node),
    continueWith: (node) => this.continuing.withAnotherAgent(node),
    fork: (node) => this.continuing.fork(node),
    replay: (node) => this.continuing.replay(node),
    newLane: (node) => makeLane(this.server, this.terminals, pointOf(node)),
    editContext: (node) => this.contextEditor.open(node),
    compact: (node) => this.programs.compact(node),
    bisect: (node) => this.programs.bisect(node),
    copyOutput: (node) => this.copyOutput(node),
    showChanges: (node) => showChanges(this.server, pointOf(node)),
    compareWithNow: (node) => showChanges(this.server, { ...pointOf(node), other: "now" }),
    endRun: ({ folder, session }) =>
      this.flow.endRun({ folder, session: session.id }, "Has the agent stopped?"),
  };

  constructor(
    private readonly server: Server,
    private readonly flow: RollbackFlow,
    private readonly terminals: Terminals,
    private readonly continuing: Continuing,
    private readonly programs: Programs,
    private readonly contextEditor: ContextEditor,
  ) {}

  async run(kind: RowAction, node: RowNode): Promise<void> {
    const row = rowOf(node);
    const offered = row.actions.some((action) => action.kind === kind);
    // The server refuses these itself during a run, and the flow then offers to end it.
    const askAnyway = offered && node.session.active && GOING_BACK.includes(kind);
    if (askAnyway || checkAvailable(row, kind)) await this.handlers[kind](node);
  }

  /** To how it was before the call that it is listed under. */
  restoreFile({ parent, file }: FileNode): Promise<void> {
    return this.goBack(parent, { form: "rollback", before: true, paths: [file.path] });
  }

  /** In the session of `selected`, or else in the folder's latest. */
  async redoNewest(selected: Node | undefined): Promise<void> {
    const folder = selected?.folder ?? (await pickFolder());
    const session = selected && hasRow(selected) ? selected.session.id : undefined;
    if (folder !== undefined) await this.flow.start(newRequest({ folder, session, form: "redo" }));
  }

  async undoCommit(): Promise<void> {
    const folder = await pickFolder();
    if (folder !== undefined) await this.flow.start(newRequest({ folder, form: "undo" }));
  }

  private goBack(node: RowNode, choice: Partial<GoBack> & Pick<GoBack, "form">): Promise<void> {
    return this.flow.start(newRequest({ ...pointOf(node), ...choice }));
  }

  private async copyOutput(node: RowNode): Promise<void> {
    const { output } = await this.server.request("turnback/show", pointOf(node));
    await vscode.env.clipboard.writeText(output);
    mention("Copied the output");
  }
}
