import * as vscode from "vscode";
import { inert } from "../messages";
import { state } from "./state";

export function showStatusBar(): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("recording", vscode.StatusBarAlignment.Left);
  item.name = "Turnback";
  state.onDidChange(() => {
    if (state.failure === undefined && state.folders.length === 0) return item.hide();
    const [icon, words, tooltip] = describe();
    item.text = `$(${icon}) Turnback: ${words}`;
    item.tooltip = inert(tooltip);
    item.accessibilityInformation = { label: `Turnback: ${words}`, role: "button" };
    item.command = state.failure === undefined ? "turnback.timeline.focus" : "turnback.showLog";
    item.show();
  });
  return item;
}

function describe(): [icon: string, words: string, tooltip: string] {
  if (state.failure !== undefined) return ["debug-disconnect", "not connected", state.failure];
  const status = state.leastRecorded?.status;
  const agents = (status?.agents ?? [])
    .map(({ title, message }) => `${title}: ${message}`)
    .join("\n");
  if (state.active) return ["record", "recording", agents];
  return status?.recording ? ["history", "ready", agents] : ["circle-slash", "off", agents];
}
