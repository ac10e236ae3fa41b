// The questions of Replay From Here.

import { askLaneName } from "../lanes/making";
import type { ContinueParams } from "../protocol";
import { askLine, choose } from "../questions";
import type { Server } from "../server/server";
import type { Point } from "../timeline/nodes";

/** An input box holds one line, so this stands for a line break in it. */
const BREAK = "⏎";

export async function askReplay(server: Server, point: Point): Promise<Partial<ContinueParams>> {
  const { nextPrompt } = await server.request("turnback/show", point);
  const first = nextPrompt?.replace(/\r?\n/g, BREAK);

  const name = await askLaneName(step(1));
  const base = await askLine({
    title: step(2),
    prompt: "The branch or commit that the lane stands on.",
    placeHolder: "The checkpoint's commit",
  });
  const lane = { name, base: base.trim() || undefined };

  const original = { label: "Re-run the Original Prompts", detail: first, value: "original" };
  const how = await choose(step(3), "What should the agent do there?", [
    ...(first === undefined ? [] : [original]),
    { label: first === undefined ? "Send a New Prompt…" : "Edit the Prompt…", value: "edited" },
    { label: "Do Not Re-run", description: "the agent waits for you", value: "none" },
  ]);
  if (how !== "edited") return { lane, rerun: how === "original" };

  const edited = await askLine({
    title: step(3),
    prompt: `The first prompt to send. ${BREAK} is a line break.`,
    value: first,
    validateInput: (text) => (text.trim() ? undefined : "Type a prompt."),
  });
  return { lane, rerun: true, prompt: edited.replaceAll(BREAK, "\n") };
}

function step(number: number): string {
  return `Replay From Here (${number}/3)`;
}
