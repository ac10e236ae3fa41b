// The Status view, and the welcome view that offers set-up.

import * as vscode from "vscode";
import type { AgentStatus, HookState } from "../protocol";
import { drawGap, drawText } from "../timeline/items";
import { fullTime, shortPath, size } from "../words";
import { type FolderState, state } from "./state";

const HOOK_ICONS: Record<HookState, string> = {
  awaitingTrust: "shield",
  installed: "pass",
  missing: "circle-large-outline",
  broken: "error",
  noAgent: "circle-slash",
};

export function showStatusViews(): vscode.Disposable {
  const agents = (): AgentStatus[] => state.leastRecorded?.status.agents ?? [];
  const status = vscode.window.createTreeView<vscode.TreeItem>("turnback.status", {
    treeDataProvider: {
      onDidChangeTreeData: state.onDidChange,
      getTreeItem: (item) => item,
      getChildren: () => [...found(agents()).map(drawAgent), ...state.folders.flatMap(drawFolder)],
    },
  });
  // Always empty, so that VS Code shows the welcome text from package.json.
  const welcome = vscode.window.createTreeView<vscode.TreeItem>("turnback.welcome", {
    treeDataProvider: { getTreeItem: (item) => item, getChildren: () => [] },
  });
  state.onDidChange(() => {
    status.message = state.failure;
    const least = state.leastRecorded?.status;
    const toSetUp = agents().filter(({ name }) => least?.toSetUp.includes(name));
    const files = toSetUp.map(({ settings }) => shortPath(settings));
    welcome.description = files.length > 0 ? `edits ${files.join(", ")}` : undefined;
    void vscode.commands.executeCommand("setContext", "turnback.off", least?.recording === false);
  });
  return vscode.Disposable.from(status, welcome);
}

/** With none, their rows say what to install. */
function found(agents: AgentStatus[]): AgentStatus[] {
  const some = agents.filter(({ hooks }) => hooks !== "noAgent");
  return some.length > 0 ? some : agents;
}

function drawAgent({ title, hooks, message, settings }: AgentStatus): vscode.TreeItem {
  return row(HOOK_ICONS[hooks], title, message, settings);
}

function drawFolder({ name, status }: FolderState): vscode.TreeItem[] {
  return [
    row("eye", name, status.watcherMessage, status.lane),
    row("shield", "Protected", status.protection, status.lane),
    ...status.unprotected.map(({ path, reason }) =>
      row("circle-slash", `Not protected: ${path}`, reason, status.lane),
    ),
    row("database", "Store", size(status.storeBytes), status.store),
    ...status.gaps.map(drawGap),
    ...status.problems.map(({ message, time }) =>
      row("error", message, fullTime(time), status.log),
    ),
  ];
}

function row(icon: string, label: string, description: string, path: string): vscode.TreeItem {
  const tooltip = [label, description, path].join("\n");
  return { ...drawText(label, description), tooltip, iconPath: new vscode.ThemeIcon(icon) };
}
