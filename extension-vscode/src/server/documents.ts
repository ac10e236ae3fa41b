// Tells the server which files have unsaved edits, and what the person saved.
//
// The first keeps a rollback from writing under an open buffer. The second keeps a save made
// during an agent's shell command from being taken for the agent's work. Only a save carries text.

import * as vscode from "vscode";
import { server } from "./server";

export function syncDocuments(): vscode.Disposable {
  const unsaved = new Set<vscode.TextDocument>();
  const cleanedAt = new WeakMap<vscode.TextDocument, number>();

  const open = (document: vscode.TextDocument): void => {
    const { languageId, version } = document;
    const textDocument = { ...identify(document), languageId, version, text: "" };
    server.notify("textDocument/didOpen", { textDocument });
    unsaved.delete(document);
    if (document.isDirty) change(document);
  };

  const edit = (document: vscode.TextDocument): void => {
    const textDocument = { ...identify(document), version: document.version };
    server.notify("textDocument/didChange", { textDocument, contentChanges: [] });
  };

  const change = (document: vscode.TextDocument): void => {
    if (document.isDirty === unsaved.has(document)) return;
    if (document.isDirty) {
      unsaved.add(document);
      edit(document);
    } else {
      cleanedAt.set(document, document.version);
      // LSP has no word for a buffer that became clean by undo or revert.
      close(document);
      open(document);
    }
  };

  // VS Code announces the person's saves, and not those of its own chat.
  const announce = ({ document, reason }: vscode.TextDocumentWillSaveEvent): void => {
    if (document.uri.scheme !== "file") return;
    server.notify("textDocument/willSave", { textDocument: identify(document), reason });
  };

  const save = (document: vscode.TextDocument): void => {
    // A save is first reported as the buffer becoming clean. The server must still know that it
    // held the person's edits, in case a snapshot has seen them before this report arrives.
    if (cleanedAt.get(document) === document.version) edit(document);
    cleanedAt.delete(document);
    unsaved.delete(document);
    const text = document.getText();
    server.notify("textDocument/didSave", { textDocument: identify(document), text });
    change(document);
  };

  const close = (document: vscode.TextDocument): void => {
    unsaved.delete(document);
    server.notify("textDocument/didClose", { textDocument: identify(document) });
  };

  return vscode.Disposable.from(
    server.onDidConnect(() => vscode.workspace.textDocuments.forEach(ifOnDisk(open))),
    vscode.workspace.onDidOpenTextDocument(ifOnDisk(open)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => ifOnDisk(change)(document)),
    vscode.workspace.onWillSaveTextDocument(announce),
    vscode.workspace.onDidSaveTextDocument(ifOnDisk(save)),
    vscode.workspace.onDidCloseTextDocument(ifOnDisk(close)),
  );
}

type Listener = (document: vscode.TextDocument) => void;

function ifOnDisk(listener: Listener): Listener {
  return (document) => {
    if (document.uri.scheme === "file") listener(document);
  };
}

function identify(document: vscode.TextDocument): { uri: string } {
  return { uri: document.uri.toString() };
}
