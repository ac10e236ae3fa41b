// The context meter in the status bar. It is for the session whose tab was used last, or else
// for the folder's latest.

import * as vscode from "vscode";
import { inert } from "../messages";
import { choose } from "../questions";
import { state } from "../recording/state";
import { terminals } from "../tabs/terminals";
import type { SessionNode } from "../timeline/nodes";
import { isWithin } from "../words";

export function showMeter(): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("meter", vscode.StatusBarAlignment.Left, -1);
  item.name = "Turnback Context";
  item.command = "turnback.meter.click";
  const draw = (): void => {
    const session = meteredSession()?.session;
    if (!session?.context) return item.hide();
    const { label } = session.context;
    item.text = `$(dashboard) ${label}`;
    item.tooltip = inert(`The context of “${session.title}”. Click to compact or edit it.`);
    item.accessibilityInformation = { label: `Context: ${label}`, role: "button" };
    item.show();
  };
  state.onDidChangeSessions(draw);
  terminals.onDidRecognise(draw);
  return vscode.Disposable.from(item, vscode.window.onDidChangeActiveTerminal(draw));
}

export function meteredSession(): SessionNode | undefined {
  const { sessions } = state;
  return (
    sessions.find(({ session }) => session.id === terminals.activeSession) ??
    sessions.find(({ folder, session }) => isWithin(session.lane, folder)) ??
    sessions[0]
  );
}

export async function offerContextActions(): Promise<void> {
  const node = meteredSession();
  if (!node) return;
  const { title, context, row } = node.session;
  const choices = row.actions
    .filter(({ kind }) => kind === "compact" || kind === "editContext")
    .map(({ kind, label, disabled }) => ({ label, description: disabled ?? "", value: kind }));
  const kind = await choose(title, context?.label ?? "", choices);
  await vscode.commands.executeCommand(`turnback.${kind}`, node);
}
