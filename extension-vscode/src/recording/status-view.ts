// The Status view, and the welcome view that offers set-up.

import * as vscode from "vscode";
import type { AgentStatus, HookState } from "../protocol";
import { drawGap } from "../timeline/items";
import { fullTime, shortPath, size } from "../words";
import type { FolderState, RecordingState } from "./state";

const HOOK_ICONS: Record<HookState, string> = {
  awaitingTrust: "shield",
  installed: "pass",
  missing: "circle-large-outline",
  broken: "error",
  noAgent: "circle-slash",
};

export function showStatusViews(state: RecordingState): vscode.Disposable {
  const status = vscode.window.createTreeView<vscode.TreeItem>("turnback.status", {
    treeDataProvider: {
      onDidChangeTreeData: state.onDidChange,
      getTreeItem: (item) => item,
      getChildren: () => [...state.agents.map(drawAgent), ...state.folders.flatMap(drawFolder)],
    },
  });
  // Always empty, so that VS Code shows the welcome text from package.json.
  const welcome = vscode.window.createTreeView<vscode.TreeItem>("turnback.welcome", {
    treeDataProvider: { getTreeItem: (item) => item, getChildren: () => [] },
  });
  const listener = state.onDidChange(() => {
    status.message = state.failure;
    const files = state.agentsToSetUp.map(({ settings }) => shortPath(settings));
    welcome.description = files.length > 0 ? `edits ${files.join(", ")}` : undefined;
    const off = state.folders.length > 0 && !state.recording;
    void vscode.commands.executeCommand("setContext", "turnback.off", off);
  });
  return vscode.Disposable.from(status, welcome, listener);
}

function drawAgent({ title, hooks, message, settings }: AgentStatus): vscode.TreeItem {
  return row(HOOK_ICONS[hooks], title, message, settings);
}

function drawFolder({ name, status }: FolderState): vscode.TreeItem[] {
  return [
    row("eye", name, status.watcherMessage, status.lane),
    row("database", "Store", size(status.storeBytes), status.store),
    ...status.gaps.map(drawGap),
    ...status.problems.map(({ message, time }) =>
      row("error", message, fullTime(time), status.log),
    ),
  ];
}

function row(icon: string, label: string, description: string, path: string): vscode.TreeItem {
  return {
    label,
    description,
    tooltip: [label, description, path].join("\n"),
    iconPath: new vscode.ThemeIcon(icon),
    accessibilityInformation: { label: `${label}, ${description}` },
  };
}
