// Activity over time, the oldest on the left. Choosing a bar jumps to its events.

import type { Activity } from "../src/protocol";
import { div, element } from "./dom";
import { KeyedChildren } from "./keyed";

/** So that one event beside a thousand can still be seen. */
const LOWEST_PERCENT = 15;

export class ActivityStrip {
  readonly root = element("div", {
    className: "activity",
    role: "toolbar",
    ariaLabel: "Activity over time",
    hidden: true,
  });
  private readonly bars = new KeyedChildren(this.root);
  private drawn: { offset: number; bar: HTMLElement }[] = [];

  constructor(private readonly onJump: (offset: number) => void) {
    this.root.addEventListener("keydown", (event) => {
      const bars = this.drawn.map(({ bar }) => bar);
      const at = bars.indexOf(event.target as HTMLElement);
      const moves: Record<string, number> = {
        ArrowLeft: at - 1,
        ArrowRight: at + 1,
        Home: 0,
        End: bars.length - 1,
      };
      bars[moves[event.key] ?? -1]?.focus();
    });
  }

  show(activity: Activity[]): void {
    const most = Math.max(1, ...activity.map(({ count }) => count));
    const nodes = this.bars.update(
      activity.map((stretch, index) => ({
        key: `${index}`,
        data: [stretch, most],
        draw: () => this.draw(stretch, most),
      })),
    );
    this.drawn = nodes.flatMap((bar, index) => {
      const offset = activity[index]?.offset ?? null;
      return offset === null ? [] : [{ offset, bar }];
    });
    this.root.hidden = this.drawn.length === 0;
  }

  /** Marks the bar that the event at `index` is under. It is the strip's one tab stop. */
  point(index: number): void {
    const byOffset = this.drawn.toSorted((one, other) => one.offset - other.offset);
    const current = byOffset.findLast(({ offset }) => offset <= index) ?? byOffset[0];
    for (const { bar } of this.drawn) {
      bar.ariaCurrent = bar === current?.bar ? "true" : null;
      bar.tabIndex = bar === current?.bar ? 0 : -1;
    }
  }

  private draw({ label, count, failures, offset }: Activity, most: number): HTMLElement {
    if (offset === null) return element("div", { className: "stretch", title: label });
    const failed = div("failures");
    failed.style.height = failures > 0 ? `max(2px, ${(100 * failures) / count}%)` : "0";
    const bar = div("bar", failed);
    bar.style.height = `${LOWEST_PERCENT + (100 - LOWEST_PERCENT) * Math.sqrt(count / most)}%`;
    const onclick = (): void => this.onJump(offset);
    return element(
      "button",
      { className: "stretch", title: label, ariaLabel: label, onclick },
      bar,
    );
  }
}
