import { relative, resolve } from "node:path";
import type * as vscode from "vscode";
import { askLine } from "../questions";
import { activeFile } from "../server/folders";

/**
 * An absolute path, or nothing for an empty answer. It is typed, since a file dialog cannot name
 * a file that has been deleted.
 */
export async function askPath(
  folder: string,
  question: vscode.InputBoxOptions,
  current?: string,
): Promise<string | undefined> {
  const active = activeFile();
  const offered = current ?? (active?.folder === folder ? active.path : folder);
  const answer = await askLine({ ...question, value: relative(folder, offered) });
  return answer.trim() ? resolve(folder, answer) : undefined;
}
