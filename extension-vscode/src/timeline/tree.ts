// The timeline's tree, kept live.
//
// To keep refreshes few and short, a reload first reads every open branch from the server, and
// then announces only what differs, with the answers at hand.

import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { log } from "../messages";
import { explain } from "../server/failure";
import { server } from "../server/server";
import { Tree } from "../tree";
import { Children } from "./children";
import { drawNode } from "./items";
import type { MoreNode, Node } from "./nodes";

const REST_MS = 250;

/** Rows whose look or children have changed. `undefined` is the top level. */
type Stale = Set<Node | undefined>;

class TimelineTree extends Tree<Node> {
  private readonly children = new Children();
  private readonly loaded = new Map<Node | undefined, Node[]>();
  /** The top level as of the last finished reload. */
  private announced: Node[] = [];
  private readonly expanded = new WeakSet<Node>();

  constructor() {
    super("turnback.timeline", { showCollapseAll: true });
    this.view.onDidExpandElement(({ element }) => this.expanded.add(element));
    this.view.onDidCollapseElement(({ element }) => this.expanded.delete(element));
    this.view.onDidChangeVisibility(this.reload);
    server.onDidDisconnect((reason) => this.redraw([], reason));
  }

  readonly reload = coalesce(REST_MS, async () => {
    if (!this.view.visible || !vscode.workspace.isTrusted) return;
    const stale: Stale = new Set();
    try {
      await this.reloadBranch(undefined, stale);
    } catch (error) {
      log.warn(explain(error));
      return this.announce(stale, explain(error));
    }
    this.announce(stale);
    await vscode.commands.executeCommand("setContext", "turnback.loaded", true);
  });

  getTreeItem(node: Node): vscode.TreeItem {
    return drawNode(node, this.expanded.has(node));
  }

  getParent(node: Node): Node | undefined {
    return node.parent;
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    // The top level comes from `reload`, which can say why it failed.
    if (!parent) return this.announced;
    const known = this.loaded.get(parent);
    if (known) return known;
    // VS Code drops the event for a row that is opened during a refresh, but still asks for this.
    this.expanded.add(parent);
    const fresh = await this.children.read(parent);
    // What was recorded while that request was under way has not been seen by any reload.
    this.reload();
    return this.adopt(parent, fresh, new Set());
  }

  showMore(node: MoreNode): void {
    this.children.showMore(node);
    this.reload();
  }

  /** The child with this id, loading as much of a long list as that takes. */
  async find(parent: Node | undefined, id: string): Promise<Node | undefined> {
    const stale: Stale = new Set();
    if (parent) this.expanded.add(parent);
    for (;;) {
      const children = this.adopt(parent, await this.children.read(parent), stale);
      const found = children.find((node) => node.id === id);
      const more = children.find((node) => node.kind === "more");
      if (found || !more) {
        this.announce(stale);
        return found;
      }
      this.children.showMore(more);
    }
  }

  private announce(stale: Stale, failure?: string): void {
    this.announced = this.loaded.get(undefined) ?? [];
    const rows = [...stale].filter((node) => node !== undefined);
    this.redraw(stale.has(undefined) ? "all" : rows, failure);
  }

  private async reloadBranch(parent: Node | undefined, stale: Stale): Promise<void> {
    for (const child of this.adopt(parent, await this.children.read(parent), stale)) {
      if (this.expanded.has(child)) await this.reloadBranch(child, stale);
      else if (this.forget(child)) stale.add(child);
    }
  }

  /** Makes `fresh` the children of `parent`. A row keeps its node, by which VS Code knows it. */
  private adopt(parent: Node | undefined, fresh: Node[], stale: Stale): Node[] {
    const before = this.loaded.get(parent) ?? [];
    const gone = new Map(before.map((node) => [node.id, node]));
    const children = fresh.map((node, index) => {
      const known = gone.get(node.id);
      gone.delete(node.id);
      if (!known) {
        if (startsExpanded(node, index, fresh)) this.expanded.add(node);
        return node;
      }
      if (appearance(known) !== appearance(node)) stale.add(known);
      return Object.assign(known, node);
    });
    for (const node of gone.values()) this.forget(node);
    if (gone.size > 0 || children.some((node, index) => node !== before[index])) stale.add(parent);
    this.loaded.set(parent, children);
    return children;
  }

  private forget(node: Node): boolean {
    for (const child of this.loaded.get(node) ?? []) this.forget(child);
    return this.loaded.delete(node);
  }
}

export const timeline = new TimelineTree();

/** The way down to the newest checkpoint starts open. */
function startsExpanded(node: Node, index: number, siblings: Node[]): boolean {
  if (node.kind === "session") return index === 0;
  if (node.kind === "run") return index === siblings.length - 1;
  return node.kind === "folder";
}

function appearance(node: Node): string {
  return JSON.stringify(drawNode(node, false));
}
