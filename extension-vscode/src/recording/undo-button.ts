// Undo Last Run in the status bar, once there is a run.

import * as vscode from "vscode";
import { state } from "./state";

export function showUndoButton(): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("undoLastRun", vscode.StatusBarAlignment.Left, -1);
  item.name = "Turnback: Undo Last Run";
  item.text = "$(discard) Undo Last Run";
  item.tooltip = "Preview going back to before the newest run that changed files";
  item.command = "turnback.undoLastRun";
  state.onDidChangeSessions(() => (state.sessions.length > 0 ? item.show() : item.hide()));
  return item;
}
