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
import { readSession } from "./lists";
import type { FileNode, Node, Point, RowNode, SessionNode, Subject } from "./nodes";
import { hasRow, pointOf, rowOf, subjectOf } from "./nodes";

export type RowAction = Exclude<ActionKind, LaneAction | "reveal" | "export" | "request">;

const GOING_BACK: ActionKind[] = ["rollback", "rollbackBefore", "revert", "restoreExact", "redo"];

export class Actions {
  readonly handlers: Record<RowAction, (subject: Subject) => unknown> = {
    rollback: this.atPoint((point) => this.goBack(point, { form: "rollback" })),
    rollbackBefore: this.atPoint((point) => this.goBack(point, { form: "rollback", before: true })),
    revert: this.atPoint((point) => this.goBack(point, { form: "revert" })),
    restoreExact: this.atPoint((point) => this.goBack(point, { form: "exact" })),
    redo: this.atPoint((point) => this.goBack(point, { form: "redo" })),
    continue: this.atPoint((point) => this.continuing.here(point)),
    continueWith: this.atPoint(async (point) =>
      this.continuing.withAnotherAgent(point, await readSession(this.server, point)),
    ),
    fork: this.atPoint((point) => this.continuing.fork(point)),
    replay: this.atPoint((point) => this.continuing.replay(point)),
    newLane: this.atPoint((point) => makeLane(this.server, this.terminals, point)),
    editContext: this.inSession((node) => this.contextEditor.open(node)),
    compact: this.inSession((node) => this.programs.compact(node)),
    bisect: this.inSession((node) => this.programs.bisect(node)),
    copyOutput: this.atPoint((point) => this.copyOutput(point)),
    showChanges: this.atPoint((point) => showChanges(this.server, point)),
    compareWithNow: this.atPoint((point) => showChanges(this.server, { ...point, other: "now" })),
    endRun: (subject) => this.flow.endRun(subject, "Has the agent stopped?"),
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
    if (askAnyway || checkAvailable(row, kind)) await this.handlers[kind](subjectOf(node));
  }

  /** To how it was before the call that it is listed under. */
  restoreFile({ parent, file }: FileNode): Promise<void> {
    return this.goBack(pointOf(parent), { form: "rollback", before: true, paths: [file.path] });
  }

  /** In the session of `selected`, or else in the folder's latest. */
  async redoNewest(selected: Node | undefined): Promise<void> {
    const folder = selected?.folder ?? (await pickFolder());
    const session = selected && hasRow(selected) ? selected.session.id : undefined;
    await this.flow.start(newRequest({ folder, session, form: "redo" }));
  }

  async undoCommit(): Promise<void> {
    await this.flow.start(newRequest({ folder: await pickFolder(), form: "undo" }));
  }

  /** A session stands for its head. */
  private atPoint(act: (point: Point) => unknown): (subject: Subject) => Promise<unknown> {
    return async (subject) => {
      const { checkpoint } = subject;
      if (checkpoint !== undefined) return act({ ...subject, checkpoint });
      return act(pointOf(await readSession(this.server, subject)));
    };
  }

  private inSession(act: (node: SessionNode) => unknown): (subject: Subject) => Promise<unknown> {
    return async (subject) => act(await readSession(this.server, subject));
  }

  private goBack(point: Point, choice: Partial<GoBack> & Pick<GoBack, "form">): Promise<void> {
    return this.flow.start(newRequest({ ...point, ...choice }));
  }

  private async copyOutput(point: Point): Promise<void> {
    const { output } = await this.server.request("turnback/show", point);
    await vscode.env.clipboard.writeText(output);
    mention("Copied the output");
  }
}
