// The context meter in the status bar. It is for the session whose tab was used last, or else
// for the folder's latest.

import * as vscode from "vscode";
import { inert } from "../messages";
import { choose } from "../questions";
import type { RecordingState } from "../recording/state";
import type { Terminals } from "../tabs/terminals";
import type { SessionNode } from "../timeline/nodes";
import { isWithin } from "../words";

export class Meter implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "meter",
    vscode.StatusBarAlignment.Left,
    -1,
  );
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly state: RecordingState,
    private readonly terminals: Terminals,
  ) {
    this.item.name = "Turnback Context";
    this.item.command = "turnback.meter.click";
    this.listeners = [
      state.onDidChangeSessions(() => this.draw()),
      terminals.onDidRecognise(() => this.draw()),
      vscode.window.onDidChangeActiveTerminal(() => this.draw()),
    ];
  }

  get session(): SessionNode | undefined {
    const { sessions } = this.state;
    return (
      sessions.find(({ session }) => session.id === this.terminals.activeSession) ??
      sessions.find(({ folder, session }) => isWithin(session.lane, folder)) ??
      sessions[0]
    );
  }

  async offerActions(): Promise<void> {
    const node = this.session;
    if (!node) return;
    const { title, context, row } = node.session;
    const choices = row.actions
      .filter(({ kind }) => kind === "compact" || kind === "editContext")
      .map(({ kind, label, disabled }) => ({ label, description: disabled ?? "", value: kind }));
    const kind = await choose(title, context?.label ?? "", choices);
    await vscode.commands.executeCommand(`turnback.${kind}`, node);
  }

  dispose(): void {
    vscode.Disposable.from(this.item, ...this.listeners).dispose();
  }

  private draw(): void {
    const session = this.session?.session;
    if (!session?.context) return this.item.hide();
    const { label } = session.context;
    this.item.text = `$(dashboard) ${label}`;
    this.item.tooltip = inert(`The context of “${session.title}”. Click to compact or edit it.`);
    this.item.accessibilityInformation = { label: `Context: ${label}`, role: "button" };
    this.item.show();
  }
}
