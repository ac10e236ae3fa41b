// Saves a session, or a filtered list of events, as a file.

import * as vscode from "vscode";
import { inform, reportFailure } from "../messages";
import type { ExportFormat, ExportParams, HistoryFilter } from "../protocol";
import { answered, type Choice, choose } from "../questions";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import { timeZone } from "../time-zone";
import { sentence, shortPath } from "../words";

const FORMATS: Choice<ExportFormat>[] = [
  { label: "Markdown", value: "markdown" },
  { label: "HTML", description: "one page that needs nothing else", value: "html" },
  { label: "JSON", value: "json" },
];

const CONTENTS: Choice<Pick<ExportParams, "keepSecrets" | "keepIgnored">>[] = [
  { label: "Mask Likely Secrets", description: "and leave out ignored files' content", value: {} },
  {
    label: "Keep Secrets",
    description: "and leave out ignored files' content",
    value: { keepSecrets: true },
  },
  {
    label: "Keep Ignored Files",
    description: "and mask likely secrets",
    value: { keepIgnored: true },
  },
  { label: "Keep Everything", value: { keepSecrets: true, keepIgnored: true } },
];

export function exportSession(server: Server, folder: string, session: string): Promise<void> {
  return exportEvents(server, "Export Session", folder, { session: [session], all: true });
}

export async function exportEvents(
  server: Server,
  title: string,
  folder: string,
  filter: HistoryFilter,
): Promise<void> {
  const format = await choose(`${title} (1/2)`, "In which format?", FORMATS);
  const contents = await choose(`${title} (2/2)`, "What may the file hold?", CONTENTS);
  const params = { folder, format, filter, timeZone: timeZone(), ...contents };
  const { text, name, message } = await withProgress(
    { title: "Exporting", cancellable: true },
    (how) => server.request("turnback/export", params, how),
  );
  const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(folder), name);
  const file = answered(await vscode.window.showSaveDialog({ title, defaultUri }));
  await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  inform(`${sentence(message)} Saved as ${shortPath(file.fsPath)}`, "Open")
    .then((wanted) => wanted && vscode.commands.executeCommand("vscode.open", file))
    .then(undefined, reportFailure);
}
