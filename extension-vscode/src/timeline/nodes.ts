// What the timeline's rows stand for.

import type { Checkpoint, FileChange, Gap, Row, Run, Session } from "../protocol";

interface Placed {
  /** Stays the same across reloads, which is how VS Code keeps selection and scroll position. */
  id: string;
  /** The workspace folder to name in requests. */
  folder: string;
  parent?: Node;
}

/** How requests name a run or a checkpoint, or without `checkpoint` a whole session. */
export interface Subject {
  folder: string;
  session?: string;
  checkpoint?: string;
}

/** What the server describes with a `Row`. */
type Described = Placed & { session: Session; row: Row; subject: Subject };
type InSession = Described & { subject: Required<Subject> };

export type FolderNode = Placed & { kind: "folder"; name: string };
export type SessionNode = Described & { kind: "session" };
export type RunNode = InSession & { kind: "run"; run: Run };
export type CheckpointNode = InSession & { kind: "checkpoint"; checkpoint: Checkpoint };
export type FileNode = Placed & { kind: "file"; parent: CheckpointNode; file: FileChange };
type GapNode = Placed & { kind: "gap"; gap: Gap };
/** Stands for the rows of a long list that are not loaded. */
export type MoreNode = Placed & { kind: "more"; label: string };

export type RowNode = SessionNode | RunNode | CheckpointNode;
export type Node = FolderNode | RowNode | FileNode | GapNode | MoreNode;

export function hasChildren(node: Node): boolean {
  if (node.kind !== "checkpoint") return node.kind === "folder" || "row" in node;
  const { children, files, gaps } = node.checkpoint;
  return children + files.length + gaps.length > 0;
}
