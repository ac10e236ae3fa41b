// The only Markdown that the extension makes. Recorded text and links never share a string, so
// text that got past the escaping would still be in a part that may run nothing.

import * as vscode from "vscode";
import { inert } from "./messages";

export interface Link {
  label: string;
  argument: number;
}

export function paragraphs(title: string, ...texts: string[]): vscode.MarkdownString {
  const parts = [`**${escape(title)}**`, ...texts.map(escape)];
  return new vscode.MarkdownString(parts.filter(Boolean).join("\n\n"));
}

/** Links that can run `command` and nothing else. */
export function links(command: string, all: Link[]): vscode.MarkdownString {
  const drawn = all.map(
    ({ label, argument }) => `[${escape(label)}](command:${command}?${argument})`,
  );
  const markdown = new vscode.MarkdownString(drawn.join(" · "));
  markdown.isTrusted = { enabledCommands: [command] };
  return markdown;
}

/** `appendText` would leave web addresses as links, and keep lines from wrapping. */
function escape(text: string): string {
  return inert(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
