// Steps of a flow that ask for a line or a choice. Escape ends the whole command. Losing the focus
// does not, since a page that was just clicked may take that back late.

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
  const options = { title: inert(title), placeHolder: question, ignoreFocusOut: true };
  return answered(await vscode.window.showQuickPick(from.map(defuse), options)).value;
}

export async function chooseMany<T>(
  title: string,
  question: string,
  from: Choice<T>[],
  ticked: T[],
): Promise<T[]> {
  const items = from.map((choice) => ({
    ...defuse(choice),
    picked: ticked.includes(choice.value),
  }));
  const options = {
    title: inert(title),
    placeHolder: question,
    canPickMany: true,
    ignoreFocusOut: true,
  } as const;
  return answered(await vscode.window.showQuickPick(items, options)).map(({ value }) => value);
}

function defuse<T>({ label, description, detail, value }: Choice<T>): Choice<T> {
  return {
    label: inert(label),
    description: description && inert(description),
    detail: detail && inert(detail),
    value,
  };
}

export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
