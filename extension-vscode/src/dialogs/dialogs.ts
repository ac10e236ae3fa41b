// The one routine that shows the server's dialogs. It knows no flow, and none of their words.

import * as vscode from "vscode";
import { ask, notify, reportFailure } from "../messages";
import type { Button, Dialog, DialogParams, FileToWrite, Notice, Question } from "../protocol";
import { answered } from "../questions";
import { withProgress } from "../server/progress";
import { server } from "../server/server";
import { showDiffs } from "../tabs/diffs";
import { terminals } from "../tabs/terminals";
import { checklists } from "./checklist";
import { describeWindow, runCommands } from "./commands";
import { askFields } from "./fields";
import { showMerge } from "./merge";

const REVIEW = "Review Files…";

type Reply = Pick<DialogParams, "next" | "answers">;

/** Follows a flow to its end, but does not wait for its notifications. */
export async function runFlow(params: DialogParams): Promise<void> {
  const { folder } = params;
  const dialog = await withProgress(
    "Working",
    (how) => server.request("turnback/dialog", { ...params, window: describeWindow() }, how),
    { mayWrite: true },
  );
  const reply = await show(folder, dialog);
  if (reply?.next) await runFlow({ folder, ...reply });
}

async function show(folder: string, dialog: Dialog): Promise<Reply | undefined> {
  const { changed, copy, openFolder, openFile, diffs, notice, tab, paste, write, question } =
    dialog;
  const { executeCommand } = vscode.commands;
  if (changed) await executeCommand("turnback.reload");
  if (copy !== null) await vscode.env.clipboard.writeText(copy);
  if (openFolder)
    await executeCommand("vscode.openFolder", vscode.Uri.file(openFolder), {
      forceNewWindow: true,
    });
  if (openFile) await executeCommand("vscode.open", vscode.Uri.file(openFile));
  if (diffs) await showDiffs(folder, diffs);
  if (notice) offer(folder, notice).catch(reportFailure);
  if (tab) terminals.open(tab);
  if (dialog.commands) {
    const { list, next, otherwise } = dialog.commands;
    return { next: (await runCommands(list)) ? next : otherwise };
  }
  if (paste && !terminals.type(paste)) return { next: paste.otherwise };
  if (write) return { next: write.next, answers: { path: await saveAs(write) } };
  if (dialog.merge) {
    await showMerge(dialog.merge.files);
    return { next: dialog.merge.next };
  }
  if (!question) return undefined;

  const button = await choose(folder, question);
  if (!button) return { next: question.cancel };
  const answers = await askFields(folder, question);
  await saveDocuments(button.save);
  return { next: button.next, answers };
}

async function offer(folder: string, { level, text, buttons }: Notice): Promise<void> {
  const label = await notify(level, text, ...buttons.map((button) => button.label));
  const pressed = buttons.find((button) => button.label === label);
  if (pressed) await runFlow({ folder, next: pressed.next });
}

/** A modal dialog cannot hold rows, so a checklist is shown in a view, on request. */
async function choose(folder: string, question: Question): Promise<Button | undefined> {
  const { title, detail, checklist, buttons, risky } = question;
  const view = checklist && checklists[checklist.kind];
  view?.cancel();
  if (!detail) return view ? view.ask(folder, question) : buttons[0];

  const labels = buttons.filter(({ disabled }) => disabled === null).map(({ label }) => label);
  if (checklist?.rows.length) labels.push(REVIEW);
  const label = await ask(title, detail, risky ? labels.reverse() : labels);
  if (label === REVIEW) return view?.ask(folder, question);
  return buttons.find((button) => button.label === label);
}

async function saveAs({ title, folder, name, text }: FileToWrite): Promise<string> {
  const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(folder), name);
  const file = answered(await vscode.window.showSaveDialog({ title, defaultUri }));
  await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  return file.fsPath;
}

/** The server finds out whether it worked. */
async function saveDocuments(paths: string[]): Promise<void> {
  // As URIs, in which a drive letter and a separator have one spelling.
  const wanted = paths.map((path) => vscode.Uri.file(path).toString());
  for (const document of vscode.workspace.textDocuments) {
    if (document.isDirty && wanted.includes(document.uri.toString())) await document.save();
  }
}
