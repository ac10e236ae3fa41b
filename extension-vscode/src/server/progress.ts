import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { inert } from "../messages";
import type { RequestOptions } from "./server";

/** Work that ends sooner shows nothing, since a notification would only flash. */
const QUIET_MS = 600;

/**
 * Runs `work`, and shows its progress if it lasts, under the title that the server has given by
 * then. Cancelling throws a `CancellationError`, unless `mayWrite`: then the server says whether
 * the work can be cancelled, and how it has ended.
 */
export async function withProgress<T>(
  title: string,
  work: (options: RequestOptions) => Promise<T>,
  { mayWrite } = { mayWrite: false },
): Promise<T> {
  const source = new vscode.CancellationTokenSource();
  let bar: vscode.Progress<{ message?: string }> | undefined;

  let cancellable = !mayWrite;
  let stage: string | undefined;
  const result = work({
    ...(mayWrite ? { stop: source.token } : { cancellation: source.token }),
    onProgress: ({ message, percentage, ...begun }) => {
      title = inert(begun.title ?? title);
      cancellable = begun.cancellable ?? cancellable;
      stage = message && inert(message);
      if (percentage !== undefined) stage = `${stage ?? ""} ${percentage}%`;
      bar?.report({ message: stage });
    },
  });
  const ended = Promise.allSettled([result]);
  if (await Promise.race([ended.then(() => false), setTimeout(QUIET_MS, true)])) {
    const location = vscode.ProgressLocation.Notification;
    await vscode.window.withProgress({ location, title, cancellable }, (progress, token) => {
      bar = progress;
      bar.report({ message: stage });
      token.onCancellationRequested(() => source.cancel());
      return ended;
    });
  }
  if (!mayWrite && source.token.isCancellationRequested) throw new vscode.CancellationError();
  return result;
}
