import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { inert } from "../messages";
import type { RequestOptions } from "./server";

/** Work that ends sooner shows nothing, since a notification would only flash. */
const QUIET_MS = 600;

/**
 * Runs `work`, and shows its progress if it lasts, under the title that the server has given by
 * then. Cancelling throws a `CancellationError`.
 */
export async function withProgress<T>(
  title: string,
  work: (options: Required<RequestOptions>) => Promise<T>,
  { cancellable } = { cancellable: true },
): Promise<T> {
  const source = new vscode.CancellationTokenSource();
  let bar: vscode.Progress<{ message?: string; increment?: number }> | undefined;
  let shown = 0;
  const result = work({
    cancellation: source.token,
    onProgress: ({ message, percentage = shown, ...begun }) => {
      title = inert(begun.title ?? title);
      cancellable = begun.cancellable ?? cancellable;
      if (!bar) return;
      bar.report({
        message: message && inert(message),
        increment: percentage - shown || undefined,
      });
      shown = percentage;
    },
  });
  const ended = Promise.allSettled([result]);
  if (await Promise.race([ended.then(() => false), setTimeout(QUIET_MS, true)])) {
    const location = vscode.ProgressLocation.Notification;
    await vscode.window.withProgress({ location, title, cancellable }, (progress, token) => {
      bar = progress;
      token.onCancellationRequested(() => source.cancel());
      return ended;
    });
  }
  if (source.token.isCancellationRequested) throw new vscode.CancellationError();
  return result;
}
