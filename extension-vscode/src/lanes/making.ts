// What every way to a new lane shares: its name, its set-up, and the offer to open it.

import * as vscode from "vscode";
import { inform, reportFailure } from "../messages";
import type { Lane, MadeLane, NewLaneParams } from "../protocol";
import { askLine } from "../questions";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import type { Terminals } from "../tabs/terminals";
import { shortPath } from "../words";

/** Nothing, to leave the name to the server. */
export async function askLaneName(title: string): Promise<string | undefined> {
  const name = await askLine({
    title,
    prompt: "A name for the new lane and its branch.",
    placeHolder: "Named after its source",
  });
  return name.trim() || undefined;
}

/** A lane of files only, with no conversation. */
export async function makeLane(
  server: Server,
  terminals: Terminals,
  from: Omit<NewLaneParams, "lane" | "before"> & { before?: boolean },
): Promise<void> {
  const params = { before: false, ...from, lane: { name: await askLaneName("New Lane") } };
  const made = await withProgress({ title: "Making the lane", cancellable: false }, () =>
    server.request("turnback/newLane", params),
  );
  setUpLane(terminals, made);
}

export function setUpLane(terminals: Terminals, { lane, setup, notes }: MadeLane): void {
  if (setup) terminals.run(setup);
  announceLane(lane, notes);
}

export function announceLane(lane: Lane, notes: string[]): void {
  const text = [`The lane ${lane.name} is in ${shortPath(lane.root)}.`, ...notes].join(" ");
  inform(text, "Open in New Window")
    .then((wanted) => wanted && openLane(lane))
    .then(undefined, reportFailure);
}

export async function openLane({ root }: Lane): Promise<void> {
  const options = { forceNewWindow: true };
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(root), options);
}
