// Everything that the extension says in a notification, a dialog or its log.
//
// Nearly any text may quote an agent or a file name. VS Code turns `[text](command:…)` in a
// notification into a link and `$(name)` in a label into an icon, so both are defused here.

import * as vscode from "vscode";
import type { NoticeLevel } from "./protocol";
import { explain } from "./server/failure";

export const log = vscode.window.createOutputChannel("Turnback", { log: true });

const ZERO_WIDTH_SPACE = "\u200b";

/** Looks the same as `text`, and is never read as a link, an icon or a variable. */
export function inert(text: string): string {
  return text.replace(/(?<=[\]$])(?=[({])/g, ZERO_WIDTH_SPACE);
}

export async function notify(
  level: NoticeLevel,
  text: string,
  ...buttons: string[]
): Promise<string | undefined> {
  if (level === "passing") return void mention(text);
  if (level === "error") return vscode.window.showErrorMessage(inert(text), ...buttons);
  if (level === "warning") return vscode.window.showWarningMessage(inert(text), ...buttons);
  return vscode.window.showInformationMessage(inert(text), ...buttons);
}

export const inform = notify.bind(undefined, "information");
export const warn = notify.bind(undefined, "warning");

/** A modal question. The first button is the default. */
export function ask(
  title: string,
  detail: string,
  buttons: string[],
): Thenable<string | undefined> {
  const options = { modal: true, detail: inert(detail) };
  return vscode.window.showInformationMessage(inert(title), options, ...buttons);
}

export async function reportFailure(error: unknown): Promise<void> {
  if (error instanceof vscode.CancellationError) return;
  if (await notify("error", explain(error), "Show Log")) log.show();
}

/** A passing word in the status bar. */
export function mention(text: string): void {
  vscode.window.setStatusBarMessage(inert(text), 4000);
}
