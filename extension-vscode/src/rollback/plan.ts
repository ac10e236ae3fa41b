// A request to go back together with its preview, and the words for both.

import type { Form, GoBack, PlannedFile, Preview, Verdict } from "../protocol";
import { sentence } from "../words";

export interface Plan {
  request: GoBack;
  preview: Preview;
}

export const VERBS: Record<Form, string> = {
  rollback: "Roll Back",
  exact: "Restore Everything",
  revert: "Revert",
  redo: "Redo",
};

const GROUPS: [heading: string, verdicts: Verdict[]][] = [
  ["Conflicts, left as they are", ["conflict"]],
  ["Cannot be restored", ["unrestorable"]],
  ["Will change", ["restore", "merge", "overwrite"]],
  ["Kept as they are", ["keep", "stay"]],
];

const LINES_PER_GROUP = 8;

export function newRequest(choice: Partial<GoBack> & Pick<GoBack, "folder" | "form">): GoBack {
  const lists = { paths: [], exclude: [], include: [], overwrite: [] };
  return { before: false, scope: "both", ...lists, ...choice };
}

export function isWritten({ verdict }: PlannedFile): boolean {
  return verdict === "restore" || verdict === "merge" || verdict === "overwrite";
}

/** What needs attention comes first. */
export function groupFiles({ files }: Preview): { heading: string; files: PlannedFile[] }[] {
  return GROUPS.map(([heading, verdicts]) => ({
    heading,
    files: files.filter(({ verdict }) => verdicts.includes(verdict)),
  })).filter((group) => group.files.length > 0);
}

/** What happens to a file, beyond what its group says. */
export function remarkOn(file: PlannedFile): string | null {
  if (file.reason !== null) return file.reason;
  if (file.verdict === "merge") return "other edits in it stay";
  return file.verdict === "overwrite" ? "overwritten" : null;
}

/** The preview as the text of a dialog. */
export function describePreview(preview: Preview): string {
  const groups = groupFiles(preview).map(({ heading, files }) => list(heading, files.map(line)));
  const gaps = preview.gaps.map(({ path, reason }) => (path ? `${path}: ${reason}` : reason));
  return [sentence(preview.summary), ...groups, list("Not recorded", gaps), ...preview.notes]
    .filter(Boolean)
    .join("\n\n");
}

function line(file: PlannedFile): string {
  const effect = { created: "comes back", deleted: "is deleted", modified: null }[file.kind];
  const remarks = [isWritten(file) && effect, remarkOn(file)].filter(Boolean);
  return remarks.length > 0 ? `${file.path} (${remarks.join("; ")})` : file.path;
}

function list(heading: string, items: string[]): string {
  if (items.length === 0) return "";
  const shown = items.slice(0, LINES_PER_GROUP);
  if (items.length > shown.length) shown.push(`and ${items.length - shown.length} more`);
  return [`${heading}:`, ...shown.map((item) => `• ${item}`)].join("\n");
}
