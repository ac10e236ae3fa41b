// A tree row can be given a colour or a badge only as the decoration of a resource.

import * as vscode from "vscode";

export const DIMMED = vscode.Uri.parse("turnback-row:/dimmed");
export const HEAD = vscode.Uri.parse("turnback-row:/head");
export const DIMMED_COLOR = "disabledForeground";

export const rowDecorations: vscode.FileDecorationProvider = {
  provideFileDecoration({ scheme, path }) {
    if (scheme !== HEAD.scheme) return undefined;
    return path === HEAD.path
      ? { badge: "◀", tooltip: "The conversation is here" }
      : { color: new vscode.ThemeColor(DIMMED_COLOR), tooltip: "Rolled back" };
  },
};
