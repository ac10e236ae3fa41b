// What the timeline's rows stand for.

import type { Checkpoint, FileChange, Gap, Row, Run, Session } from "../protocol";

interface Placed {
  /** Stays the same across reloads, which is how VS Code keeps selection and scroll position. */
  id: string;
  /** The workspace folder to name in requests. */
  folder: string;
  parent?: Node;
}

export type FolderNode = Placed & { kind: "folder"; name: string };
export type SessionNode = Placed & { kind: "session"; session: Session };
export type RunNode = Placed & { kind: "run"; session: Session; run: Run };
export type CheckpointNode = Placed & {
  kind: "checkpoint";
  session: Session;
  checkpoint: Checkpoint;
};
export type FileNode = Placed & { kind: "file"; parent: CheckpointNode; file: FileChange };
type GapNode = Placed & { kind: "gap"; gap: Gap };
/** Stands for the rows of a long list that are not loaded. */
export type MoreNode = Placed & { kind: "more"; label: string };

/** A node that the server describes with a `Row`. */
export type RowNode = SessionNode | RunNode | CheckpointNode;
export type Node = FolderNode | RowNode | FileNode | GapNode | MoreNode;

export function hasRow(node: Node): node is RowNode {
  return node.kind === "session" || node.kind === "run" || node.kind === "checkpoint";
}

export function rowOf(node: RowNode): Row {
  switch (node.kind) {
    case "session":
      return node.session.row;
    case "run":
      return node.run.row;
    case "checkpoint":
      return node.checkpoint.row;
  }
}

export interface Point {
  folder: string;
  session?: string;
  checkpoint: string;
}

/** How requests name a node. A session stands for its head. */
export function pointOf(node: RowNode): Point {
  const { folder, session } = node;
  const checkpoint =
    node.kind === "session" ? session.head : node.kind === "run" ? node.run.id : node.checkpoint.id;
  if (checkpoint === null)
    throw new Error("This session has no checkpoint yet. Send it a prompt first.");
  return { folder, session: session.id, checkpoint };
}

/** What an action acts on: a point, or a whole session. */
export type Subject = Partial<Point> & { folder: string };

export function subjectOf(node: RowNode): Subject {
  return node.kind === "session"
    ? { folder: node.folder, session: node.session.id }
    : pointOf(node);
}

export function hasChildren(node: Node): boolean {
  if (node.kind !== "checkpoint") return node.kind === "folder" || hasRow(node);
  const { children, files, gaps } = node.checkpoint;
  return children + files.length + gaps.length > 0;
}
