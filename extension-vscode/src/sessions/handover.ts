// The questions of Continue With Another Agent.

import * as vscode from "vscode";
import type { ContinueParams } from "../protocol";
import { answered, askLine, type Choice, choose } from "../questions";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import type { RowNode } from "../timeline/nodes";

const TITLE = "Continue With Another Agent";

type Answer = Partial<ContinueParams>;

export async function askHandover(server: Server, { folder, session }: RowNode): Promise<Answer> {
  const { agents } = await withProgress({ title: "Looking for agents", cancellable: true }, (how) =>
    server.request("turnback/status", { folder }, how),
  );
  const found = agents.filter(({ hooks }) => hooks !== "noAgent");
  if (found.length === 0)
    throw new Error("No agent was found on this machine. Install one, and try again.");

  const whole = found
    .filter(({ name }) => name !== session.agent)
    .map(({ name, title }): Choice<Answer> => {
      return { label: title, description: "with the conversation", value: { agent: name } };
    });
  const brief = found.map(({ name, title }): Choice<Answer> => {
    const value = { agent: name, summary: true };
    return { label: title, description: "a fresh session, from a brief", value };
  });
  const target = await choose(TITLE, "Who continues?", [...whole, ...brief]);
  return { ...target, ...(await askAttachments(folder)) };
}

async function askAttachments(folder: string): Promise<Answer> {
  const wanted = await choose(TITLE, "Attach a file to the first prompt?", [
    { label: "Start Now", value: false },
    { label: "Attach a File…", description: "a spec, a log or an image", value: true },
  ]);
  if (!wanted) return {};
  const files = await vscode.window.showOpenDialog({
    title: "Attach a File",
    openLabel: "Attach",
    defaultUri: vscode.Uri.file(folder),
  });
  const attach = answered(files).map(({ fsPath }) => fsPath);
  const prompt = await askLine({ title: TITLE, prompt: "The first prompt, sent with the file." });
  return { attach, prompt: prompt || undefined };
}
