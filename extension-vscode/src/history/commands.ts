// The commands of History. Each works from a menu, which names its subject, or from the palette.

import * as vscode from "vscode";
import { runFlow } from "../dialogs/dialogs";
import { answered } from "../questions";
import { locate, pickFolder } from "../server/folders";
import { server } from "../server/server";
import type { SessionNode } from "../timeline/nodes";
import { reveal } from "../timeline/reveal";
import { offerEventActions } from "./event-actions";
import type { RowContext } from "./page-messages";
import { askFile } from "./paths";
import { history } from "./view";

/** A view's title menu passes something that is neither. */
type SessionRow = SessionNode | RowContext | object | undefined;

const listed = (): string => answered(history.query).folder;

/** Without a row, the server asks which session is meant. */
const onSession = (flow: string) => async (row: SessionRow) => {
  if (row && "kind" in row && row.kind === "session") return runFlow({ ...row.subject, flow });
  if (row && "event" in row && row.session)
    return runFlow({ folder: listed(), flow, session: row.session });
  return runFlow({ folder: await pickFolder(), flow });
};

export const historyCommands = {
  showHistory: () => history.focus(),
  "history.onlySession": ({ session }: RowContext) => session && history.showOnly(session),
  "history.reveal": ({ session, checkpoint }: RowContext) =>
    session && checkpoint && reveal({ folder: listed(), session, checkpoint }),
  "history.actions": async ({ event }: RowContext) => {
    const folder = listed();
    const detail = await server.request("turnback/event", { folder, event });
    await offerEventActions(folder, detail.event.label, detail.actions, detail.event.lane.name);
  },
  exportHistory: async () => {
    const { folder, filter } = history.shownQuery ?? { folder: await pickFolder(), filter: {} };
    await runFlow({ folder, flow: "exportHistory", filter });
  },
  exportSession: onSession("export"),
  forgetSession: onSession("forgetSession"),
  forgetFile: async (uri: unknown) => {
    const given = uri instanceof vscode.Uri ? locate(uri) : undefined;
    const file = given ?? (await askFile("Forget File's Stored Versions"));
    await runFlow({ ...file, flow: "forgetFile" });
  },
};
