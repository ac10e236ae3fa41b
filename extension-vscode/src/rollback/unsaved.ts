import * as vscode from "vscode";
import { ask } from "../messages";
import { count } from "../words";

/** Saves the buffers of these files if the person agrees, and says whether they did. */
export async function saveWithConsent(paths: string[]): Promise<boolean> {
  const documents = paths.map(findDocument);
  const names = paths.map((path) => vscode.workspace.asRelativePath(path));
  const elsewhere = names.filter((_, index) => !documents[index]?.isDirty);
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
      throw new Error(
        `Could not save ${names[index] ?? ""}, so nothing was rolled back. Save or revert it, and try again.`,
      );
    }
  }
  return true;
}

function findDocument(path: string): vscode.TextDocument | undefined {
  // As URIs, in which a drive letter and a separator have one spelling.
  const wanted = vscode.Uri.file(path).toString();
  return vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === wanted);
}
