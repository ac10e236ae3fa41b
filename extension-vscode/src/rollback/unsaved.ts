import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import { ask } from "../messages";
import { count } from "../words";

/** Saves the buffers of these files if the person agrees, and says whether they did. */
export async function saveWithConsent(paths: string[]): Promise<boolean> {
  const documents = await Promise.all(paths.map(findUnsaved));
  const names = paths.map((path) => vscode.workspace.asRelativePath(path));
  const elsewhere = names.filter((_, index) => documents[index] === undefined);
  if (elsewhere.length > 0) {
    throw new Error(
      `Another window has unsaved edits in ${elsewhere.join(", ")}. Save them first.`,
    );
  }

  const question = `Save ${count(paths.length, "file")} first?`;
  const why = "These have unsaved edits. Once they are saved, the preview takes them into account.";
  const detail = [why, "", ...names.map((name) => `• ${name}`)].join("\n");
  if (!(await ask(question, detail, "Save and Preview"))) return false;

  for (const [index, document] of documents.entries()) {
    if (document?.isDirty && !(await document.save())) {
      throw new Error(`Could not save ${names[index] ?? ""}, so nothing was rolled back.`);
    }
  }
  return true;
}

/** The server resolves symlinks in a path, and VS Code does not. */
async function findUnsaved(path: string): Promise<vscode.TextDocument | undefined> {
  for (const document of vscode.workspace.textDocuments) {
    if (!document.isDirty || document.uri.scheme !== "file") continue;
    const own = document.uri.fsPath;
    if (own === path || (await realpath(own).catch(() => own)) === path) return document;
  }
  return undefined;
}
