// Checking the store, freeing space, and forgetting. Whatever removes something first shows the
// server's own account of what would go.

import * as vscode from "vscode";
import { ask, inform, mention, reportFailure, warn } from "../messages";
import type { ForgetParams, SpaceUse } from "../protocol";
import { askLine } from "../questions";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import { bulleted, size } from "../words";

const COPY_SEAL = "Copy Seal";
const CHECK_SEAL = "Check an Earlier Seal…";

export async function verify(server: Server, folder: string, earlier?: string): Promise<void> {
  const { fault, message, seal } = await withProgress(
    { title: "Verifying the history", cancellable: true },
    (how) => server.request("turnback/verify", { folder, seal: earlier }, how),
  );
  if (fault !== null) return void warn(message.includes(fault) ? message : `${message} ${fault}`);
  if (seal === null) return void inform(message);
  const follow = async (answer?: string): Promise<void> => {
    if (answer === COPY_SEAL) {
      await vscode.env.clipboard.writeText(seal);
      mention("Copied the seal");
    } else if (answer === CHECK_SEAL) {
      const prompt = "A seal that you copied earlier. The history must still lead through it.";
      const validateInput = (text: string): string | undefined =>
        text.trim() ? undefined : "Paste a seal.";
      await verify(
        server,
        folder,
        (await askLine({ title: "Verify History", prompt, validateInput })).trim(),
      );
    }
  };
  inform(message, COPY_SEAL, CHECK_SEAL).then(follow).then(undefined, reportFailure);
}

export async function freeSpace(server: Server, folder: string): Promise<void> {
  const { message, uses, freed } = await withProgress(
    { title: "Measuring the store", cancellable: true },
    (how) => server.request("turnback/gc", { folder, dryRun: true }, how),
  );
  const list = (all: SpaceUse[]): string[] =>
    all.map(({ label, bytes }) => `${label}: ${size(bytes)}`);
  const detail = [message, bulleted("In use", list(uses)), bulleted("Will go", list(freed))];
  if (!(await ask("Free space?", detail.filter(Boolean).join("\n\n"), "Free Space"))) return;
  const done = await withProgress({ title: "Freeing space", cancellable: false }, () =>
    server.request("turnback/gc", { folder, dryRun: false }),
  );
  void inform(done.message);
}

export async function forget(
  server: Server,
  question: string,
  what: Omit<ForgetParams, "confirmed">,
): Promise<void> {
  const plan = await withProgress({ title: "Looking in the store", cancellable: true }, (how) =>
    server.request("turnback/forget", { ...what, confirmed: false }, how),
  );
  if (!(await ask(question, [plan.message, ...plan.notes].join("\n\n"), "Forget for Good"))) return;
  const { message } = await withProgress({ title: "Forgetting", cancellable: false }, () =>
    server.request("turnback/forget", { ...what, confirmed: true }),
  );
  void inform(message);
  await vscode.commands.executeCommand("turnback.refresh");
}
