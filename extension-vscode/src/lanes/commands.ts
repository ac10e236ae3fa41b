// What each action on a lane does.

import * as vscode from "vscode";
import { checkAvailable } from "../availability";
import type { FolderList, ListRow } from "../folder-list";
import { ask, inform } from "../messages";
import type { ActionKind, Colour, Lane, LaneWork } from "../protocol";
import { choose } from "../questions";
import type { RollbackFlow } from "../rollback/flow";
import { newRequest } from "../rollback/plan";
import { pickFolder } from "../server/folders";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import { showDiffs } from "../tabs/diffs";
import type { Terminals } from "../tabs/terminals";
import { bulleted, shortPath } from "../words";
import { makeLane, openLane } from "./making";

export type LaneAction = Exclude<Extract<ActionKind, `${string}Lane`>, "newLane">;

const COLOURS: Record<Colour, string> = {
  blue: "Blue",
  green: "Green",
  orange: "Orange",
  purple: "Purple",
  red: "Red",
  yellow: "Yellow",
};

type Handler = (folder: string, lane: Lane) => unknown;
type Command = (...args: (ListRow<Lane> | undefined)[]) => Promise<void>;

export function laneCommands(
  server: Server,
  list: FolderList<Lane>,
  flow: RollbackFlow,
  terminals: Terminals,
): Record<string, Command> {
  const archive = (archived: boolean) => (folder: string, lane: Lane) =>
    server.request("turnback/setLane", { folder, lane: lane.root, archived });

  const handlers: Record<LaneAction, Handler> = {
    openLane: (_, lane) => openLane(lane),
    compareLane: (folder, lane) => compare(server, folder, lane),
    landLane: (folder, { root }) => flow.start(newRequest({ folder, form: "land", lane: root })),
    forkLane: (folder, { root }) => makeLane(server, terminals, { folder, source: root }),
    archiveLane: archive(true),
    unarchiveLane: archive(false),
    deleteLane: (folder, lane) => remove(server, folder, lane),
  };

  const onLane =
    (act: Handler): Command =>
    async (...args) => {
      const row = list.chosen(args);
      if (row?.subject) {
        await act(row.folder, row.subject);
        return list.reload();
      }
      void inform("Select a lane first.");
      await vscode.commands.executeCommand("turnback.lanes.focus");
    };

  const ifAvailable = (kind: LaneAction): Command =>
    onLane((folder, lane) => checkAvailable(lane.row, kind) && handlers[kind](folder, lane));

  const kinds = Object.keys(handlers) as LaneAction[];
  return {
    ...Object.fromEntries(kinds.map((kind) => [kind, ifAvailable(kind)])),
    colourLane: onLane(async (folder, { name, root }) => {
      const choices = Object.entries(COLOURS).map(([value, label]) => ({
        label,
        value: value as Colour,
      }));
      const colour = await choose(name, "A colour for this lane and its later forks", choices);
      await server.request("turnback/setLane", { folder, lane: root, colour });
    }),
    createLane: async () => makeLane(server, terminals, { folder: await pickFolder() }),
  };
}

async function compare(server: Server, folder: string, lane: Lane): Promise<void> {
  const { left, right, files } = await withProgress(
    { title: "Comparing", cancellable: true },
    (how) => server.request("turnback/compare", { folder, right: lane.root, patch: false }, how),
  );
  const describe = ({ lane, summary }: LaneWork): string =>
    summary
      .split(" · ")
      .map((fact) => `${lane.name}: ${fact}`)
      .join("\n");
  const title = `${left.lane.name} ↔ ${right.lane.name}`;
  await showDiffs(folder, files, title, [describe(left), describe(right)]);
}

async function remove(server: Server, folder: string, { name, root }: Lane): Promise<void> {
  const params = { folder, lane: root };
  const { losses, notes: warnings } = await withProgress(
    { title: "Looking at the lane", cancellable: true },
    (how) => server.request("turnback/deleteLane", params, how),
  );
  const detail = [
    `This removes ${shortPath(root)}. A last snapshot is kept, from which a new lane can be made.`,
    ...warnings,
    bulleted("Not captured, and lost for good", losses),
  ];
  if (!(await ask(`Delete the lane ${name}?`, detail.join("\n\n").trim(), "Delete"))) return;
  const { notes } = await withProgress({ title: "Deleting the lane", cancellable: false }, () =>
    server.request("turnback/deleteLane", { ...params, confirmed: losses }),
  );
  void inform([`The lane ${name} was deleted.`, ...notes].join(" "));
}
