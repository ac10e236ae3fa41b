// Lets the server use an agent's own panel: describes this window to it, and runs its commands.

import { dirname } from "node:path";
import * as vscode from "vscode";
import { log } from "../messages";
import type { EditorCommand, EditorWindow } from "../protocol";

let storage: string | null = null;

export function noteStorage({ storageUri }: vscode.ExtensionContext): void {
  storage = storageUri ? dirname(storageUri.fsPath) : null;
}

export function describeWindow(): EditorWindow | undefined {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (folder === undefined) return undefined;
  const extensions = vscode.extensions.all.map(({ id }) => id);
  return { folder, storage, isRemote: vscode.env.remoteName !== undefined, extensions };
}

/** Says whether all of them ran. */
export async function runCommands(commands: EditorCommand[]): Promise<boolean> {
  for (const { name, arguments: args } of commands) {
    try {
      await vscode.commands.executeCommand(name, ...args.map(withUris));
    } catch (error) {
      log.warn(`${name} failed: ${String(error)}`);
      return false;
    }
  }
  return true;
}

function withUris(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withUris);
  if (typeof value !== "object" || value === null) return value;
  if ("$uri" in value) return vscode.Uri.parse(String(value.$uri));
  if ("$file" in value) return vscode.Uri.file(String(value.$file));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withUris(inner)]));
}
