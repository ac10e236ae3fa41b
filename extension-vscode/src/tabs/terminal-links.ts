// In a terminal, `turnback show ID` is a link to that row of the timeline. Bisect ends with one.

import * as vscode from "vscode";
import { reportFailure } from "../messages";
import { pickFolder } from "../server/folders";
import { reveal } from "../timeline/reveal";

interface Link extends vscode.TerminalLink {
  checkpoint: string;
}

export function linkCheckpoints(): vscode.Disposable {
  const provider: vscode.TerminalLinkProvider<Link> = {
    provideTerminalLinks: ({ line }) =>
      [...line.matchAll(/turnback show ([0-9a-f]{8})\b/g)].map((found) => ({
        startIndex: found.index,
        length: found[0].length,
        tooltip: "Show in Timeline",
        checkpoint: found[1] ?? "",
      })),
    handleTerminalLink: ({ checkpoint }) =>
      pickFolder()
        .then((folder) => reveal({ folder, checkpoint }))
        .catch(reportFailure),
  };
  return vscode.window.registerTerminalLinkProvider(provider);
}
