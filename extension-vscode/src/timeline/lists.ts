// The server's paged lists, as nodes.

import type { Checkpoint, Page, Run } from "../protocol";
import type { Listed } from "../server/pages";
import { server } from "../server/server";
import type { CheckpointNode, FolderNode, RowNode, RunNode, SessionNode } from "./nodes";

export async function listSessions(
  folder: string,
  page: Page,
  parent?: FolderNode,
): Promise<Listed<SessionNode>> {
  const { sessions, total } = await server.request("turnback/sessions", { folder, page });
  const items = sessions.map((session): SessionNode => {
    const { id, row } = session;
    const subject = { folder, session: id };
    return { kind: "session", id: `${folder}/${id}`, folder, parent, session, row, subject };
  });
  return { items, total };
}

export async function listRuns(parent: SessionNode, page: Page): Promise<Listed<RunNode>> {
  const { runs, total } = await server.request("turnback/runs", { ...parent.subject, page });
  return { items: runs.map((run) => ({ ...below(parent, run), kind: "run", run })), total };
}

export async function listCheckpoints(
  parent: RunNode | CheckpointNode,
  page: Page,
): Promise<Listed<CheckpointNode>> {
  const { folder, session, checkpoint } = parent.subject;
  const params = { folder, session, parent: checkpoint, skipSessionEnds: true, page };
  const { checkpoints, total } = await server.request("turnback/checkpoints", params);
  const items = checkpoints.map((checkpoint): CheckpointNode => {
    return { ...below(parent, checkpoint), kind: "checkpoint", checkpoint };
  });
  return { items, total };
}

function below(parent: RowNode, { id, row }: Run | Checkpoint): Omit<RunNode, "kind" | "run"> {
  const { folder, session } = parent;
  const subject = { folder, session: session.id, checkpoint: id };
  return { id: `${parent.id}/${id}`, folder, parent, session, row, subject };
}
