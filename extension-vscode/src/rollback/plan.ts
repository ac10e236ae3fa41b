// A request to go back together with its preview, and that preview as text.

import { isFolder } from "../file-items";
import type { GoBack, PlannedFile, Preview } from "../protocol";
import { bulleted, describeGap, sentence } from "../words";

export interface Plan {
  request: GoBack;
  preview: Preview;
}

export const REDO = "Redo";
export const GAPS = "Cannot be undone";

export function newRequest(choice: Partial<GoBack> & Pick<GoBack, "folder" | "form">): GoBack {
  const lists = { paths: [], exclude: [], include: [], overwrite: [] };
  return { before: false, scope: "both", ...lists, ...choice };
}

/** One file stands for a whole move. */
export function rowsOf({ files }: Preview): PlannedFile[] {
  return files.filter(({ partOf }) => partOf === null);
}

/** The preview as the text of a dialog. */
export function describePreview(preview: Preview): string {
  const groups = preview.groups.map(({ name, heading }) =>
    bulleted(
      heading,
      rowsOf(preview)
        .filter(({ group }) => group === name)
        .map(line),
    ),
  );
  const gaps = preview.gaps.map(describeGap);
  return [sentence(preview.summary), ...groups, bulleted(GAPS, gaps), ...preview.notes]
    .filter(Boolean)
    .join("\n\n");
}

function line(file: PlannedFile): string {
  const remarks = [file.effect, file.remark].filter(Boolean);
  const name = file.label ?? (isFolder(file) ? `${file.path}/` : file.path);
  return remarks.length > 0 ? `${name} (${remarks.join("; ")})` : name;
}
