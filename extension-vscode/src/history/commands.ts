// The commands of History. Each works from a menu, which names its subject, or from the palette.

import * as vscode from "vscode";
import type { Dialogs } from "../dialogs/dialogs";
import { answered } from "../questions";
import { locate, pickFolder } from "../server/folders";
import type { Server } from "../server/server";
import { timeZone } from "../time-zone";
import type { SessionNode } from "../timeline/nodes";
import type { EventActions } from "./event-actions";
import type { RowContext } from "./page-messages";
import { askPath } from "./paths";
import type { HistoryView } from "./view";

/** A view's title menu passes something that is neither. */
type SessionRow = SessionNode | RowContext | object | undefined;

export function historyCommands(
  server: Server,
  view: HistoryView,
  actions: EventActions,
  dialogs: Dialogs,
): Record<string, (...args: never[]) => unknown> {
  const listed = (): string => answered(view.query).folder;

  /** Without a row, the server asks which session is meant. */
  const onSession = (flow: string) => async (row: SessionRow) => {
    if (row && "kind" in row && row.kind === "session")
      return dialogs.run({ folder: row.folder, flow, session: row.session.id });
    if (row && "event" in row && row.session)
      return dialogs.run({ folder: listed(), flow, session: row.session });
    return dialogs.run({ folder: await pickFolder(), flow });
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
      await dialogs.run({ folder, flow: "exportHistory", filter });
    },
    exportSession: onSession("export"),
    forgetSession: onSession("forgetSession"),
    forgetFile: async (uri: unknown) => {
      const given = uri instanceof vscode.Uri ? locate(uri) : undefined;
      const folder = given?.folder ?? (await pickFolder());
      const question = {
        title: "Forget File's Stored Versions",
        prompt: "The file, which may be gone by now.",
      };
      const path = given?.path ?? answered(await askPath(folder, question));
      await dialogs.run({ folder, flow: "forgetFile", path });
    },
  };
}
