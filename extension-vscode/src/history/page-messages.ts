// What the extension and its two web pages say to each other.

import type { EventAction, EventDetail, FileChange, History } from "../protocol";

/** How many events the list holds at a time, however long it is. */
export const WINDOW = 240;

export interface Ready {
  kind: "ready";
  timeZone: string;
}

/** A button that shows one filter, and changes it. */
export interface Chip {
  id: string;
  label: string;
  active: boolean;
  /** It is on or off, and offers no choices. */
  toggle?: boolean;
}

export type FromList =
  | Ready
  | { kind: "search"; text: string }
  | { kind: "chip"; id: string }
  | { kind: "clear" }
  | { kind: "scroll"; query: number; offset: number }
  | { kind: "open"; event: string; focus: boolean };

export interface Listing {
  kind: "listing";
  /** Changes with the folder, filter or grouping. The list then starts at its top. */
  query: number;
  offset: number;
  history: History;
}

export type ToList =
  | Listing
  | { kind: "chips"; chips: Chip[]; filtered: boolean }
  | { kind: "text"; text: string }
  | { kind: "focus" }
  | { kind: "failure"; message: string };

/** What a command in a row's context menu is given. */
export interface RowContext {
  event: string;
  session: string | null;
  checkpoint: string | null;
}

export type FromEvent =
  | Ready
  | { kind: "act"; action: EventAction }
  | { kind: "offer"; actions: EventAction[] }
  | { kind: "diff"; file: FileChange }
  | { kind: "copy"; text: string }
  | { kind: "open"; event: string }
  | { kind: "back" };

export type ToEvent =
  | { kind: "detail"; detail: EventDetail; canGoBack: boolean }
  | { kind: "failure"; message: string };
