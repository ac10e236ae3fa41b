// The page's line to the extension.

import type { Ready } from "../src/history/page-messages";

export function connect<Incoming, Outgoing>(
  receive: (message: Incoming) => void,
): (message: Outgoing) => void {
  const host = acquireVsCodeApi();
  addEventListener("message", ({ data, origin }: MessageEvent<Incoming>) => {
    if (origin === window.origin) receive(data);
  });
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  host.postMessage({ kind: "ready", timeZone } satisfies Ready);
  return (message) => host.postMessage(message);
}
