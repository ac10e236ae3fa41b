// Steps of a flow that ask for a line or a choice. Escape ends the whole command.

import * as vscode from "vscode";
import { inert } from "./messages";

export interface Choice<T> {
  label: string;
  description?: string;
  detail?: string;
  value: T;
}

export async function askLine(options: vscode.InputBoxOptions): Promise<string> {
  return answered(await vscode.window.showInputBox({ ignoreFocusOut: true, ...options }));
}

export async function choose<T>(title: string, question: string, from: Choice<T>[]): Promise<T> {
  const items = from.map(({ label, description, detail, value }) => ({
    label: inert(label),
    description: description && inert(description),
    detail: detail && inert(detail),
    value,
  }));
  const options = { title: inert(title), placeHolder: question };
  return answered(await vscode.window.showQuickPick(items, options)).value;
}

export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
