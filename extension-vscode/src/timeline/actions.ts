// What each action on a row does. Which ones a row has, and which are available, is the server's
// to say.

import * as vscode from "vscode";
import { inform, mention, warn } from "../messages";
import type { ActionKind, GoBack } from "../protocol";
import type { RollbackFlow } from "../rollback/flow";
import { newRequest } from "../rollback/plan";
import { pickFolder } from "../server/folders";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import { showDiffs } from "../tabs/diffs";
import type { Terminals } from "../tabs/terminals";
import { sentence } from "../words";
import { type FileNode, hasRow, type Node, pointOf, type RowNode, rowOf } from "./nodes";

const GOING_BACK: ActionKind[] = ["rollback", "rollbackBefore", "revert", "restoreExact", "redo"];

export class Actions {
  readonly handlers: Record<ActionKind, (node: RowNode) => Promise<unknown>> = {
    rollback: (node) => this.goBack(node, { form: "rollback" }),
    rollbackBefore: (node) => this.goBack(node, { form: "rollback", before: true }),
    revert: (node) => this.goBack(node, { form: "revert" }),
    restoreExact: (node) => this.goBack(node, { form: "exact" }),
    redo: ({ folder, session }) =>
      this.flow.start(newRequest({ folder, session: session.id, form: "redo" })),
    continue: (node) => this.continueFrom(node),
    copyOutput: (node) => this.copyOutput(node),
    showChanges: (node) => this.compare(node),
    compareWithNow: (node) => this.compare(node, "now"),
    endRun: ({ folder, session }) =>
      this.flow.endRun({ folder, session: session.id }, "Has the agent stopped?"),
  };

  constructor(
    private readonly server: Server,
    private readonly flow: RollbackFlow,
    private readonly terminals: Terminals,
  ) {}

  /** A menu item cannot be greyed out with a reason, so it stays and gives the reason. */
  async run(kind: ActionKind, node: RowNode): Promise<void> {
    const { label, actions } = rowOf(node);
    const action = actions.find((offered) => offered.kind === kind);
    // The server refuses these itself during a run, and the flow then offers to end it.
    const askAnyway = node.session.active && GOING_BACK.includes(kind);
    if (!action) void inform(`That does not apply to “${label}”.`);
    else if (action.disabled === null || askAnyway) await this.handlers[kind](node);
    else void warn(`${action.label} is not available. ${sentence(action.disabled)}`);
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

  private goBack(node: RowNode, choice: Partial<GoBack> & Pick<GoBack, "form">): Promise<void> {
    return this.flow.start(newRequest({ ...pointOf(node), ...choice }));
  }

  private async continueFrom(node: RowNode): Promise<void> {
    const { session, launch, notes } = await withProgress(
      { title: "Writing the new session", cancellable: false },
      () => this.server.request("turnback/continue", { ...pointOf(node), before: false }),
    );
    this.terminals.launch(session, launch);
    if (notes.length > 0) void inform(notes.join(" "));
  }

  private async copyOutput(node: RowNode): Promise<void> {
    const { output } = await this.server.request("turnback/show", pointOf(node));
    await vscode.env.clipboard.writeText(output);
    mention("Copied the output");
  }

  private async compare(node: RowNode, other?: string): Promise<void> {
    const { files, title } = await withProgress({ title: "Comparing", cancellable: true }, (how) =>
      this.server.request("turnback/diff", { ...pointOf(node), other, patch: false }, how),
    );
    await showDiffs(node.folder, files, title);
  }
}
