// The text of a detail tab.

import { measure } from "../file-items";
import type { CheckpointKind, Detail, Run } from "../protocol";
import { readPages } from "../server/pages";
import type { RequestOptions, Server } from "../server/server";
import { listCheckpoints, listRuns } from "../timeline/lists";
import { pointOf, type RowNode } from "../timeline/nodes";
import { count, fullTime } from "../words";

/** Headings for the kinds whose label only repeats the start of their text. */
const SPEAKERS: Partial<Record<CheckpointKind, string>> = {
  prompt: "Prompt",
  reply: "Reply",
  reasoning: "Reasoning",
};

export async function transcribe(
  server: Server,
  top: RowNode,
  { cancellation, onProgress }: Required<RequestOptions>,
): Promise<string> {
  const sections: string[] = [];
  const visit = async (node: RowNode, depth: number): Promise<void> => {
    if (cancellation.isCancellationRequested) return;
    if (node.kind === "session") {
      sections.push(`${node.session.row.tooltip}\n`);
      const { items } = await readPages((page) => listRuns(server, node, page));
      for (const run of items) await visit(run, 0);
      return;
    }
    if (node.kind === "run") {
      onProgress({ message: `Run ${node.run.number}` });
      sections.push(describeRun(node.run));
    } else {
      const detail = await server.request("turnback/show", pointOf(node));
      sections.push(indent(describeCheckpoint(detail), depth));
      if (detail.checkpoint.children === 0) return;
    }
    const { items } = await readPages((page) => listCheckpoints(server, node, page));
    for (const child of items) await visit(child, node.kind === "run" ? 0 : depth + 1);
  };
  await visit(top, 0);
  return sections.join("\n");
}

function describeRun({ row, time, model, tokens, diff, active }: Run): string {
  const number = (value: number): string => value.toLocaleString("en");
  return lines(
    `━━ ${row.label}`,
    facts(fullTime(time), model, active && "running", row.dimmed && "rolled back"),
    `Tokens: ${number(tokens.input)} in, ${number(tokens.cached)} cached, ${number(tokens.output)} out`,
    `Changes: ${count(diff.files, "file")}, +${diff.added} −${diff.removed}`,
  );
}

function describeCheckpoint({ checkpoint, run, input, output, commit }: Detail): string {
  const { row, time, kind, status, id, files, diff, gaps } = checkpoint;
  const changed = files.map((file) => `${file.kind} ${file.path} ${measure(file)}`);
  if (diff.files > files.length) changed.push(`and ${diff.files - files.length} more`);
  const missing = gaps.map(({ path, reason }) => (path === null ? reason : `${path}: ${reason}`));
  const steps = commit?.steps.map((step) => facts(step.row.label, step.id)) ?? [];
  const speaker = SPEAKERS[kind];
  return lines(
    `── ${speaker ?? row.label}`,
    facts(fullTime(time), `Run ${run}`, status, id),
    row.dimmed && "Rolled back",
    commit && facts(`Commit ${commit.sha}`, commit.branch, commit.author),
    block("Input", input ?? ""),
    speaker ? indent(output.trimEnd(), 1) : block(commit ? "Message" : "Output", output),
    block("Files", changed.join("\n")),
    block("Steps that went into it", steps.join("\n")),
    block("Cannot be undone", missing.join("\n")),
  );
}

/** Indented, so that an agent's text cannot pass for a heading, and so that it folds. */
function block(heading: string, text: string): string {
  return text && `\n${heading}:\n${indent(text.trimEnd(), 1)}`;
}

function indent(text: string, depth: number): string {
  return text.replace(/^(?=.)/gm, "    ".repeat(depth));
}

type Part = string | false | null;

function facts(...parts: Part[]): string {
  return parts.filter(Boolean).join(" · ");
}

function lines(...parts: Part[]): string {
  return `${parts.filter(Boolean).join("\n")}\n`;
}
