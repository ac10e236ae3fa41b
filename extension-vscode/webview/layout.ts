// Where each event of the list is. Only a window of events is loaded: those outside it count as
// plain rows, and those inside add their headings and excerpts.

import type { EventGroup, HistoryEvent } from "../src/protocol";

export const ROW = 42;
export const HEADING = 24;
const EXCERPT = 17;

export class Layout {
  /** For each loaded event, and for the end: the height that the loaded ones before it add. */
  private readonly added = [0];

  constructor(
    readonly total: number,
    readonly start: number,
    private readonly events: HistoryEvent[],
  ) {
    let sum = 0;
    for (let index = start; index < this.end; index++) {
      sum += this.rowHeight(index) - ROW + (this.heading(index) ? HEADING : 0);
      this.added.push(sum);
    }
  }

  get end(): number {
    return this.start + this.events.length;
  }

  event(index: number): HistoryEvent | undefined {
    return this.events[index - this.start];
  }

  indexOf(id: string | undefined): number | undefined {
    const found = this.events.findIndex((event) => event.id === id);
    return found < 0 ? undefined : this.start + found;
  }

  /** The group that begins at this event. */
  heading(index: number): EventGroup | undefined {
    const group = this.event(index)?.group ?? undefined;
    const previous = this.event(index - 1);
    return index === 0 || (previous && previous.group?.id !== group?.id) ? group : undefined;
  }

  /** Of the event's heading, if it has one. `top(total)` is the list's height. */
  top(index: number): number {
    return index * ROW + (this.added[clamp(index - this.start, 0, this.events.length)] ?? 0);
  }

  rowTop(index: number): number {
    return this.top(index + 1) - this.rowHeight(index);
  }

  rowHeight(index: number): number {
    return ROW + (this.event(index)?.excerpt.length ? EXCERPT : 0);
  }

  indexAt(y: number): number {
    let [low, high] = [0, Math.max(this.total - 1, 0)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.top(middle) <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(value, highest));
}
