// Selects a session, run or checkpoint in the timeline, however deep or old it is.

import * as vscode from "vscode";
import { workspaceFolders } from "../server/folders";
import type { Server } from "../server/server";
import type { Node, Subject } from "./nodes";
import type { TimelineTree } from "./tree";

type Step = (node: Node) => boolean;

export async function reveal(server: Server, tree: TimelineTree, subject: Subject): Promise<void> {
  const steps = await wayTo(server, subject);
  if (workspaceFolders().length > 1) steps.unshift(({ folder }) => folder === subject.folder);
  await vscode.commands.executeCommand("turnback.timeline.focus");
  let node: Node | undefined;
  for (const step of steps) {
    node = await tree.find(node, step);
    if (!node) throw new Error("The timeline does not list this step. Look for it in History.");
  }
  if (node) await tree.view.reveal(node, { select: true, focus: true });
}

async function wayTo(server: Server, { folder, session, checkpoint }: Subject): Promise<Step[]> {
  const isSession =
    (id?: string): Step =>
    (node) =>
      node.kind === "session" && node.session.id === id;
  if (checkpoint === undefined) return [isSession(session)];

  const detail = await server.request("turnback/show", { folder, session, checkpoint });
  const inside: Step[] = [];
  let step = checkpoint.startsWith("run:") ? undefined : detail.checkpoint;
  while (step) {
    const { id, container } = step;
    inside.unshift((node) => node.kind === "checkpoint" && node.checkpoint.id === id);
    if (container === null) break;
    const params = { folder, session: detail.session, checkpoint: container };
    step = (await server.request("turnback/show", params)).checkpoint;
  }
  const isRun: Step = (node) => node.kind === "run" && node.run.number === detail.run;
  return [isSession(detail.session), isRun, ...inside];
}
