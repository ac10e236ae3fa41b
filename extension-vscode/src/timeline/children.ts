// Which rows lie under a row. A long list shows its newest part, and one row for the rest.

import type { Page } from "../protocol";
import { workspaceFolders } from "../server/folders";
import { type Listed, readPages } from "../server/pages";
import { server } from "../server/server";
import { count } from "../words";
import { listCheckpoints, listRuns, listSessions } from "./lists";
import type { CheckpointNode, FolderNode, MoreNode, Node, RowNode, RunNode } from "./nodes";

const SESSIONS_AT_ONCE = 50;
const ROWS_AT_ONCE = 200;
/** About a screenful. They are read again at every step of an agent. */
const RUNS_AT_FIRST = 20;

export class Children {
  /** By the id of a list's "more" row: how many sessions it shows, newest first. */
  private readonly sessionsShown = new Map<string, number>();
  /** By the id of a list's "more" row: where it starts. It stays put while the list grows. */
  private readonly firstShown = new Map<string, number>();

  async read(parent: Node | undefined): Promise<Node[]> {
    switch (parent?.kind) {
      case undefined:
        return this.roots();
      case "folder":
        return this.sessions(parent.folder, parent);
      case "session":
        return this.newest(parent, "run", (page) => listRuns(parent, page));
      case "run":
        return this.checkpoints(parent);
      case "checkpoint":
        return this.underCheckpoint(parent);
      case "file":
      case "gap":
      case "more":
        return [];
    }
  }

  showMore({ id }: MoreNode): void {
    const first = this.firstShown.get(id);
    if (first !== undefined) this.firstShown.set(id, Math.max(0, first - ROWS_AT_ONCE));
    else this.sessionsShown.set(id, (this.sessionsShown.get(id) ?? SESSIONS_AT_ONCE) * 2);
  }

  private async roots(): Promise<Node[]> {
    const folders = workspaceFolders().map(({ name, path }): FolderNode => {
      return { kind: "folder", id: path, folder: path, name };
    });
    const only = folders.length === 1 ? folders[0] : undefined;
    return only ? this.sessions(only.folder) : folders;
  }

  private async sessions(folder: string, parent?: FolderNode): Promise<Node[]> {
    const id = `${folder}/more`;
    const shown = this.sessionsShown.get(id) ?? SESSIONS_AT_ONCE;
    const { items, total } = await readPages(
      (page) => listSessions(folder, page, parent),
      0,
      shown,
    );
    if (items.length >= total) return items;
    const label = `${count(total - items.length, "older session")}…`;
    return [...items, { kind: "more", id, folder, parent, label }];
  }

  private checkpoints(parent: RunNode | CheckpointNode): Promise<Node[]> {
    return this.newest(parent, "checkpoint", (page) => listCheckpoints(parent, page));
  }

  private async newest(
    parent: RowNode,
    noun: string,
    list: (page: Page) => Promise<Listed<Node>>,
  ): Promise<Node[]> {
    const id = `${parent.id}/more`;
    const atFirst = parent.kind === "session" ? RUNS_AT_FIRST : ROWS_AT_ONCE;
    const first =
      this.firstShown.get(id) ?? Math.max(0, (await list({ offset: 0, limit: 1 })).total - atFirst);
    this.firstShown.set(id, first);
    const { items } = await readPages(list, first);
    if (first === 0) return items;
    const label = `${count(first, `earlier ${noun}`)}…`;
    return [{ kind: "more", id, folder: parent.folder, parent, label }, ...items];
  }

  private async underCheckpoint(parent: CheckpointNode): Promise<Node[]> {
    const { id, folder, checkpoint } = parent;
    const gaps = checkpoint.gaps.map((gap, index): Node => {
      return { kind: "gap", id: `${id}/gap/${index}`, folder, parent, gap };
    });
    // A subagent's files are listed under the calls that changed them.
    if (checkpoint.children > 0) return [...gaps, ...(await this.checkpoints(parent))];

    const { files } =
      checkpoint.files.length < checkpoint.diff.files
        ? await server.request("turnback/diff", { ...parent.subject, patch: false })
        : checkpoint;
    const changed = files.map((file): Node => {
      return { kind: "file", id: `${id}/file/${file.path}`, folder, parent, file };
    });
    return [...gaps, ...changed];
  }
}
