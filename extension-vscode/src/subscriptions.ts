import type * as vscode from "vscode";

/** Every part lasts as long as the extension. As it starts, it adds here what must then end. */
export const subscriptions: vscode.Disposable[] = [];
