// The commands of History. Each works from a menu, which names its subject, or from the palette.

import { basename } from "node:path";
import * as vscode from "vscode";
import { answered, choose } from "../questions";
import { locate, pickFolder } from "../server/folders";
import { readPages } from "../server/pages";
import type { Server } from "../server/server";
import { timeZone } from "../time-zone";
import { withAge } from "../timeline/items";
import { listSessions, NO_SESSION } from "../timeline/lists";
import type { SessionNode } from "../timeline/nodes";
import type { EventActions } from "./event-actions";
import { exportEvents, exportSession } from "./export";
import type { RowContext } from "./page-messages";
import { askPath } from "./paths";
import { forget, freeSpace, verify } from "./upkeep";
import type { HistoryView } from "./view";

/** A view's title menu passes something that is neither. */
type SessionRow = SessionNode | RowContext | object | undefined;

export function historyCommands(
  server: Server,
  view: HistoryView,
  actions: EventActions,
): Record<string, (...args: never[]) => unknown> {
  const listed = (): string => answered(view.query).folder;

  const sessionOf = async (
    title: string,
    row: SessionRow,
  ): Promise<{ folder: string; session: string }> => {
    if (row && "kind" in row && row.kind === "session")
      return { folder: row.folder, session: row.session.id };
    if (row && "event" in row && row.session) return { folder: listed(), session: row.session };
    const folder = await pickFolder();
    return { folder, session: await pickSession(server, title, folder) };
  };

  return {
    showHistory: () => view.focus(),
    "history.onlySession": ({ session }: RowContext) => session && view.showOnly(session),
    "history.reveal": ({ session, checkpoint }: RowContext) =>
      session && checkpoint && actions.reveal({ folder: listed(), session, checkpoint }),
    "history.actions": async ({ event }: RowContext) => {
      const folder = listed();
      const detail = await server.request("turnback/event", {
        folder,
        event,
        timeZone: timeZone(),
      });
      await actions.offer(folder, detail.event.label, detail.actions, detail.event.lane.name);
    },
    exportHistory: async () => {
      const { folder, filter } = view.shownQuery ?? { folder: await pickFolder(), filter: {} };
      await exportEvents(server, "Export History", folder, filter);
    },
    exportSession: async (row: SessionRow) => {
      const { folder, session } = await sessionOf("Export Session", row);
      await exportSession(server, folder, session);
    },
    verify: async () => verify(server, await pickFolder()),
    freeSpace: async () => freeSpace(server, await pickFolder()),
    forgetSession: async (row: SessionRow) =>
      forget(server, "Forget this session?", await sessionOf("Forget Session", row)),
    forgetFile: async (uri: unknown) => {
      const given = uri instanceof vscode.Uri ? locate(uri) : undefined;
      const folder = given?.folder ?? (await pickFolder());
      const question = {
        title: "Forget File's Stored Versions",
        prompt: "The file, which may be gone by now.",
      };
      const path = given?.path ?? answered(await askPath(folder, question));
      await forget(server, `Forget the stored versions of ${basename(path)}?`, { folder, path });
    },
  };
}

async function pickSession(server: Server, title: string, folder: string): Promise<string> {
  const { items } = await readPages((page) => listSessions(server, folder, undefined, page));
  if (items.length === 0) throw new Error(NO_SESSION);
  const choices = items.map(({ session }) => {
    const { label, description } = withAge(session.row, session.updated);
    return { label, description, value: session.id };
  });
  return choose(title, "Which session?", choices);
}
