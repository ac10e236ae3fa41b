// The one routine that shows the server's dialogs. It knows no flow, and none of their words.

import * as vscode from "vscode";
import { ask, notify, reportFailure } from "../messages";
import type { Button, Dialog, DialogParams, FileToWrite, Notice, Question } from "../protocol";
import { answered } from "../questions";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import { showDiffs } from "../tabs/diffs";
import type { Terminals } from "../tabs/terminals";
import { timeZone } from "../time-zone";
import type { ChecklistView } from "./checklist";
import { askFields } from "./fields";

const REVIEW = "Review Files…";

type Reply = Pick<DialogParams, "next" | "answers">;

export class Dialogs {
  constructor(
    private readonly server: Server,
    private readonly terminals: Terminals,
    private readonly checklists: Record<"files" | "context", ChecklistView>,
    private readonly reload: () => void,
  ) {}

  /** Follows a flow to its end, but does not wait for its notifications. */
  async run(params: DialogParams): Promise<void> {
    const { folder } = params;
    const dialog = await withProgress({ title: "Working", cancellable: false }, (how) =>
      this.server.request("turnback/dialog", { ...params, timeZone: timeZone() }, how),
    );
    const reply = await this.show(folder, dialog);
    if (reply?.next) await this.run({ folder, ...reply });
  }

  private async show(folder: string, dialog: Dialog): Promise<Reply | undefined> {
    const { changed, copy, openFolder, openFile, diffs, notice, tab, paste, write, question } =
      dialog;
    const { executeCommand } = vscode.commands;
    if (changed) this.reload();
    if (copy !== null) await vscode.env.clipboard.writeText(copy);
    if (openFolder)
      await executeCommand("vscode.openFolder", vscode.Uri.file(openFolder), {
        forceNewWindow: true,
      });
    if (openFile) await executeCommand("vscode.open", vscode.Uri.file(openFile));
    if (diffs) await showDiffs(folder, diffs);
    if (notice) this.offer(folder, notice).catch(reportFailure);
    if (tab) this.terminals.open(tab);
    if (paste && !this.terminals.type(paste)) return { next: paste.otherwise };
    if (write) return { next: write.next, answers: { path: await saveAs(folder, write) } };
    if (!question) return undefined;

    const button = await this.choose(folder, question);
    if (!button) return { next: question.cancel };
    const answers = await askFields(folder, question);
    await saveDocuments(button.save);
    return { next: button.next, answers };
  }

  private async offer(folder: string, { level, text, buttons }: Notice): Promise<void> {
    const label = await notify(level, text, ...buttons.map((button) => button.label));
    const pressed = buttons.find((button) => button.label === label);
    if (pressed) await this.run({ folder, next: pressed.next });
  }

  /** A modal dialog cannot hold rows, so a checklist is shown in a view, on request. */
  private async choose(folder: string, question: Question): Promise<Button | undefined> {
    const { title, detail, checklist, buttons, risky } = question;
    const view = checklist && this.checklists[checklist.kind];
    view?.cancel();
    if (!detail) return view ? view.ask(folder, question) : buttons[0];

    const labels = buttons.filter(({ disabled }) => disabled === null).map(({ label }) => label);
    if (checklist?.rows.length) labels.push(REVIEW);
    const label = await ask(title, detail, ...(risky ? labels.reverse() : labels));
    if (label === REVIEW) return view?.ask(folder, question);
    return buttons.find((button) => button.label === label);
  }
}

async function saveAs(folder: string, { title, name, text }: FileToWrite): Promise<string> {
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
