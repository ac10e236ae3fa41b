// Steps of a flow that ask for a line or a choice. Escape ends the whole command. Losing the focus
// does not, since a page that was just clicked may take that back late.

import * as vscode from "vscode";
import { inert } from "./messages";

export type Choice<T> = vscode.QuickPickItem & { value: T };

export async function askLine(options: vscode.InputBoxOptions): Promise<string> {
  return answered(await vscode.window.showInputBox({ ignoreFocusOut: true, ...options }));
}

export async function choose<T>(title: string, question: string, from: Choice<T>[]): Promise<T> {
  return answered(await vscode.window.showQuickPick(from.map(defuse), asking(title, question)))
    .value;
}

/** Those that are `picked` are ticked at first. */
export async function chooseMany<T>(
  title: string,
  question: string,
  from: Choice<T>[],
): Promise<T[]> {
  const options = { ...asking(title, question), canPickMany: true } as const;
  const ticked = await vscode.window.showQuickPick(from.map(defuse), options);
  return answered(ticked).map(({ value }) => value);
}

function asking(title: string, question: string): vscode.QuickPickOptions {
  return { title: inert(title), placeHolder: question, ignoreFocusOut: true };
}

function defuse<T>({ label, description, detail, ...rest }: Choice<T>): Choice<T> {
  return {
    ...rest,
    label: inert(label),
    description: description && inert(description),
    detail: detail && inert(detail),
  };
}

export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
