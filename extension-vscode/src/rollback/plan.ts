// A request to go back together with its preview, and that preview as text.

import { isFolder } from "../file-items";
import type { GoBack, PlannedFile, Preview } from "../protocol";
import { bulleted, describeGap, sentence } from "../words";

export interface Plan {
  request: GoBack;
  preview: Preview;
}

export const REDO = "Redo";

export function newRequest(choice: Partial<GoBack> & Pick<GoBack, "folder" | "form">): GoBack {
  const lists = { paths: [], exclude: [], include: [], overwrite: [] };
  return { before: false, scope: "both", ...lists, ...choice };
}

/** The preview as the text of a dialog. */
export function describePreview(preview: Preview): string {
  const groups = preview.groups.map(({ name, heading }) =>
    bulleted(heading, preview.files.filter(({ group }) => group === name).map(line)),
  );
  const gaps = preview.gaps.map(describeGap);
  return [sentence(preview.summary), ...groups, bulleted("Not recorded", gaps), ...preview.notes]
    .filter(Boolean)
    .join("\n\n");
}

function line(file: PlannedFile): string {
  const remarks = [file.effect, file.remark].filter(Boolean);
  const name = isFolder(file) ? `${file.path}/` : file.path;
  return remarks.length > 0 ? `${name} (${remarks.join("; ")})` : name;
}
