// The server's paged lists, as nodes.

import type { Page } from "../protocol";
import type { Listed } from "../server/pages";
import type { Server } from "../server/server";
import type { CheckpointNode, FolderNode, RunNode, SessionNode } from "./nodes";
import { pointOf } from "./nodes";

export async function listSessions(
  server: Server,
  folder: string,
  parent: FolderNode | undefined,
  page: Page,
): Promise<Listed<SessionNode>> {
  const { sessions, total } = await server.request("turnback/sessions", { folder, page });
  const items = sessions.map((session): SessionNode => {
    return { kind: "session", id: `${folder}/${session.id}`, folder, parent, session };
  });
  return { items, total };
}

export async function listRuns(
  server: Server,
  parent: SessionNode,
  page: Page,
): Promise<Listed<RunNode>> {
  const { folder, session } = parent;
  const params = { folder, session: session.id, page };
  const { runs, total } = await server.request("turnback/runs", params);
  const items = runs.map((run): RunNode => {
    return { kind: "run", id: `${parent.id}/${run.id}`, folder, parent, session, run };
  });
  return { items, total };
}

export async function listCheckpoints(
  server: Server,
  parent: RunNode | CheckpointNode,
  page: Page,
): Promise<Listed<CheckpointNode>> {
  const { folder, session } = parent;
  const params = { folder, session: session.id, parent: pointOf(parent).checkpoint, page };
  const { checkpoints, total } = await server.request("turnback/checkpoints", params);
  const items = checkpoints.map((checkpoint): CheckpointNode => {
    const id = `${parent.id}/${checkpoint.id}`;
    return { kind: "checkpoint", id, folder, parent, session, checkpoint };
  });
  return { items, total };
}
