// A question's fields, one after another, since VS Code has no forms.

import * as vscode from "vscode";
import { inert } from "../messages";
import type { Field, Question } from "../protocol";
import { answered, askLine, choose } from "../questions";

/** An input box holds one line, so this stands for a line break in it. */
const BREAK = "⏎";

const lastAnswers = new Map<string, string>();

export async function askFields(
  folder: string,
  { title, fields }: Question,
): Promise<Record<string, string>> {
  const answers: Record<string, string> = {};
  const steps = fields.filter(({ onlyAfter }) => onlyAfter === null).length;
  let step = 0;
  for (const field of fields) {
    const { name, onlyAfter, remembered } = field;
    if (onlyAfter === null) step++;
    else if (!onlyAfter.values.includes(answers[onlyAfter.field] ?? "")) continue;
    const heading = steps > 1 ? `${title} (${step}/${steps})` : title;
    const value = lastAnswers.get(name) ?? field.value;
    answers[name] = await askField(folder, heading, { ...field, value });
    if (remembered) lastAnswers.set(name, answers[name]);
  }
  return answers;
}

async function askField(folder: string, title: string, field: Field): Promise<string> {
  const { kind, label, prompt, hint, value, required, options } = field;
  if (kind === "pick") {
    const choices = options.map((option) => ({ ...option, detail: oneLine(option.detail) }));
    return choose(title, prompt, choices);
  }
  if (kind === "file") {
    const defaultUri = vscode.Uri.file(folder);
    const files = await vscode.window.showOpenDialog({ title: label, defaultUri });
    return answered(files?.[0]).fsPath;
  }
  const text = await askLine({
    title: inert(title),
    prompt: inert(kind === "text" ? `${prompt} ${BREAK} is a line break.` : prompt),
    placeHolder: hint,
    value: oneLine(value),
    validateInput: (typed) => (typed.trim() ? undefined : required),
  });
  return kind === "text" ? text.replaceAll(BREAK, "\n") : text;
}

function oneLine(text: string): string {
  return text.replace(/\r?\n/g, BREAK);
}
