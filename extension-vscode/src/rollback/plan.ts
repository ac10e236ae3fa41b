// A request to go back together with its preview, and the words for both.

import { isFolder } from "../file-items";
import type { Form, GoBack, PlannedFile, Preview } from "../protocol";
import { bulleted, sentence } from "../words";

export interface Plan {
  request: GoBack;
  preview: Preview;
}

export const VERBS: Record<Form, string> = {
  rollback: "Roll Back",
  exact: "Restore Everything",
  revert: "Revert",
  redo: "Redo",
  land: "Land",
  undo: "Undo Commit",
};

export interface Group {
  /** For a list whose ticks say what happens. */
  name: string;
  /** For a list without ticks. */
  heading: string;
}

const CONFLICTS: Group = { name: "Conflicts", heading: "Conflicts, left as they are" };
const LOST: Group = { name: "Cannot be restored", heading: "Cannot be restored" };
const CHANGES: Group = { name: "Changes", heading: "Will change" };
const KEPT: Group = { name: "Kept by default", heading: "Kept as they are" };

/** What needs attention comes first. */
export const GROUPS = [CONFLICTS, LOST, CHANGES, KEPT];

export function newRequest(choice: Partial<GoBack> & Pick<GoBack, "folder" | "form">): GoBack {
  const lists = { paths: [], exclude: [], include: [], overwrite: [] };
  return { before: false, scope: "both", ...lists, ...choice };
}

export function isWritten({ verdict }: PlannedFile): boolean {
  return verdict === "restore" || verdict === "merge" || verdict === "overwrite";
}

export function groupOf(file: PlannedFile): Group {
  if (isWritten(file)) return CHANGES;
  if (file.verdict === "conflict") return CONFLICTS;
  return file.verdict === "unrestorable" ? LOST : KEPT;
}

/** What happens to a file, beyond what its group says. */
export function remarkOn(file: PlannedFile): string | null {
  if (file.reason !== null) return file.reason;
  if (file.verdict === "merge") return "other edits in it stay";
  return file.verdict === "overwrite" ? "overwritten" : null;
}

/** The preview as the text of a dialog. */
export function describePreview({ request, preview }: Plan): string {
  const groups = GROUPS.map((group) =>
    bulleted(
      group.heading,
      preview.files
        .filter((file) => groupOf(file) === group)
        .map((file) => line(file, request.form)),
    ),
  );
  const gaps = preview.gaps.map(({ path, reason }) => (path ? `${path}: ${reason}` : reason));
  return [sentence(preview.summary), ...groups, bulleted("Not recorded", gaps), ...preview.notes]
    .filter(Boolean)
    .join("\n\n");
}

function line(file: PlannedFile, form: Form): string {
  const created = form === "land" ? "is added" : "comes back";
  const effect = { created, deleted: "is deleted", modified: null }[file.kind];
  const remarks = [isWritten(file) && effect, remarkOn(file)].filter(Boolean);
  const name = isFolder(file) ? `${file.path}/` : file.path;
  return remarks.length > 0 ? `${name} (${remarks.join("; ")})` : name;
}
