// Clicks and keys in the timeline. A click only shows; a double click or Enter continues.
//
// VS Code runs a row's command for a click, for both halves of a double click and for Enter, and
// does not say which. So Enter has a binding of its own, and a double click is two quick clicks.

import * as vscode from "vscode";
import { mention } from "../messages";
import { showDetails } from "../tabs/details";
import { showFileDiff } from "../tabs/diffs";
import { runAction } from "./actions";
import { type CheckpointNode, type FileNode, hasChildren, type Node } from "./nodes";
import { timeline } from "./tree";

const DOUBLE_CLICK_MS = 500;

export class Navigation {
  private lastClick?: { id: string; time: number };
  /** The tab that a click is opening. It must not land on top of the agent's. */
  private showing: Promise<unknown> = Promise.resolve();
  private continuing = false;

  async click(): Promise<void> {
    const time = performance.now();
    const node = await timeline.justSelected();
    if (!node || this.continuing) return;
    if (node.kind === "more") timeline.showMore(node);
    else if (node.kind === "file") await showFile(node);
    else if (node.kind === "checkpoint") {
      if (this.isDoubleClick(node, time)) return this.continueFrom(node);
      const shown = showDetails(node, { preview: true, preserveFocus: true });
      this.showing = Promise.allSettled([shown]);
      await shown;
    }
  }

  async enter(): Promise<void> {
    // The API tells the selected row but not the focused one.
    this.lastClick = undefined;
    await vscode.commands.executeCommand("list.select");
    const node = await timeline.justSelected();
    if (node?.kind === "checkpoint") await this.continueFrom(node);
  }

  /** Selects the session's next or previous changed file, and shows its diff. */
  async showChange(step: 1 | -1): Promise<void> {
    const selected = timeline.view.selection[0] ?? (await timeline.getChildren())[0];
    const file = selected && (await this.nextFile(selected, step));
    if (!file) return mention(`No ${step > 0 ? "later" : "earlier"} change is listed`);
    await timeline.view.reveal(file, { focus: true });
    await showFile(file);
  }

  private async nextFile(from: Node, step: 1 | -1): Promise<FileNode | undefined> {
    const inside = step > 0 && hasChildren(from) ? await this.firstFile([from], step) : undefined;
    if (inside) return inside;
    for (let node = from; node.kind !== "session" && node.parent; node = node.parent) {
      const siblings = await timeline.getChildren(node.parent);
      const index = siblings.findIndex(({ id }) => id === node.id);
      const beyond = step > 0 ? siblings.slice(index + 1) : siblings.slice(0, index);
      const file = await this.firstFile(beyond, step);
      if (file) return file;
    }
    return undefined;
  }

  private async firstFile(nodes: Node[], step: 1 | -1): Promise<FileNode | undefined> {
    for (const node of step > 0 ? nodes : nodes.toReversed()) {
      if (node.kind === "file") return node;
      if (!hasChildren(node)) continue;
      const file = await this.firstFile(await timeline.getChildren(node), step);
      if (file) return file;
    }
    return undefined;
  }

  private isDoubleClick({ id }: Node, time: number): boolean {
    // With this setting a single click never gets here.
    const openMode = vscode.workspace.getConfiguration("workbench.list").get<string>("openMode");
    const again = this.lastClick?.id === id && time - this.lastClick.time < DOUBLE_CLICK_MS;
    this.lastClick = again ? undefined : { id, time };
    return again || openMode === "doubleClick";
  }

  private async continueFrom(node: CheckpointNode): Promise<void> {
    if (this.continuing) return;
    this.continuing = true;
    try {
      await this.showing;
      await runAction("continue", node);
    } finally {
      this.continuing = false;
    }
  }
}

function showFile({ folder, file, parent }: FileNode): Promise<void> {
  return showFileDiff(folder, file, parent.row.label);
}
