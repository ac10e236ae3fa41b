// Selects a session, run or checkpoint in the timeline, however deep or old it is.

import { workspaceFolders } from "../server/folders";
import { server } from "../server/server";
import type { Node, Subject } from "./nodes";
import { timeline } from "./tree";

export async function reveal(subject: Subject): Promise<void> {
  const { folder } = subject;
  const way = await wayTo(subject);
  await timeline.focus();
  let node: Node | undefined;
  if (workspaceFolders().length > 1) node = await timeline.find(undefined, folder);
  for (const part of way) {
    node = await timeline.find(node, `${node?.id ?? folder}/${part}`);
    if (!node) throw new Error("The timeline does not list this step. Look for it in History.");
  }
  if (node) await timeline.view.reveal(node, { select: true, focus: true });
}

/** The server's ids, from the session down. */
async function wayTo({ folder, session, checkpoint }: Subject): Promise<string[]> {
  if (checkpoint === undefined) return [session ?? ""];
  const detail = await server.request("turnback/show", { folder, session, checkpoint });
  const toRun = [detail.session, `run:${detail.run}`];
  if (checkpoint.startsWith("run:")) return toRun;
  const { id, kind, container } = detail.checkpoint;
  if (kind === "sessionEnd") return toRun;
  if (container === null) return [...toRun, id];
  return [...(await wayTo({ folder, session: detail.session, checkpoint: container })), id];
}
