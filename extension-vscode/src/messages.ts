// Everything that the extension says in a notification or a dialog.
//
// Nearly any text may quote an agent or a file name. VS Code turns `[text](command:…)` in a
// notification into a link and `$(name)` in a label into an icon, so both are defused here.

import * as vscode from "vscode";
import { explain } from "./server/failure";

const ZERO_WIDTH_SPACE = "\u200b";

/** Looks the same as `text`, and is never read as a link, an icon or a variable. */
export function inert(text: string): string {
  return text.replace(/(?<=[\]$])(?=[({])/g, ZERO_WIDTH_SPACE);
}

export function inform<T extends string>(text: string, ...buttons: T[]): Thenable<T | undefined> {
  return vscode.window.showInformationMessage(inert(text), ...buttons);
}

export function warn<T extends string>(text: string, ...buttons: T[]): Thenable<T | undefined> {
  return vscode.window.showWarningMessage(inert(text), ...buttons);
}

/** A modal question. The first button is the default. */
export function ask<T extends string>(
  question: string,
  detail: string,
  ...buttons: T[]
): Thenable<T | undefined> {
  const options = { modal: true, detail: inert(detail) };
  return vscode.window.showInformationMessage(inert(question), options, ...buttons);
}

export async function reportFailure(error: unknown): Promise<void> {
  if (error instanceof vscode.CancellationError) return;
  if (await vscode.window.showErrorMessage(inert(explain(error)), "Show Log")) {
    await vscode.commands.executeCommand("turnback.showLog");
  }
}

/** A passing word in the status bar. */
export function mention(text: string): void {
  vscode.window.setStatusBarMessage(inert(text), 4000);
}
