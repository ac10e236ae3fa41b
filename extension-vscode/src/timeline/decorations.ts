// A tree row can be given a colour or a badge only as the decoration of a resource.

import * as vscode from "vscode";

export const DIMMED = vscode.Uri.parse("turnback-dimmed:/");
export const HEAD = vscode.Uri.parse("turnback-head:/");
export const DIMMED_COLOR = "disabledForeground";

export const rowDecorations: vscode.FileDecorationProvider = {
  provideFileDecoration({ scheme }) {
    if (scheme === HEAD.scheme) return { badge: "◀", tooltip: "The conversation is here" };
    if (scheme !== DIMMED.scheme) return undefined;
    return { color: new vscode.ThemeColor(DIMMED_COLOR) };
  },
};
