// What is said of a changed file, in the trees and in the web pages.

import type { FileChange } from "./protocol";

export const LETTERS = { created: "A", modified: "M", deleted: "D" };

export function isFolder({ before, after }: FileChange): boolean {
  return [before, after].every((version) => version === null || version.kind === "folder");
}

/** The lines, and a change of mode, which no diff shows. */
export function measure({ added, removed, before, after }: FileChange): string {
  const [from, to] = [before?.mode?.toString(8), after?.mode?.toString(8)];
  const parts = [
    added > 0 && `+${added}`,
    removed > 0 && `−${removed}`,
    from && to && from !== to && `mode ${from} → ${to}`,
  ];
  return parts.filter(Boolean).join(" ");
}
