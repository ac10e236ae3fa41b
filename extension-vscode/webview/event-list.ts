// The scrolling list. It draws only what is in sight, and asks for another window of events before
// it runs out. Position and selection follow events by id, so new ones above do not move them.

import { type Listing, type RowContext, WINDOW } from "../src/history/page-messages";
import type { EventGroup, HistoryEvent } from "../src/protocol";
import { div, element, span } from "./dom";
import { drawEvent } from "./event-row";
import { KeyedChildren, type Part } from "./keyed";
import { clamp, HEADING, Layout, ROW } from "./layout";

/** Rows drawn beyond each edge. */
const OVERDRAW = 8;
/** Rows that must be loaded beyond each edge. */
const MARGIN = 40;

interface Listeners {
  onWindow: (query: number, offset: number) => void;
  onOpen: (event: string, focus: boolean) => void;
  onScroll: (first: number) => void;
}

export class EventList {
  private readonly canvas = div("canvas");
  private readonly rows = new KeyedChildren(this.canvas);
  private readonly scroller = element(
    "div",
    { className: "scroller", role: "listbox", ariaLabel: "Events", tabIndex: 0 },
    this.canvas,
  );
  private readonly sticky = element("div", { className: "sticky", ariaHidden: "true" });
  private readonly stuck = new KeyedChildren(this.sticky);
  readonly root = div("list", this.scroller, this.sticky);

  private layout = new Layout(0, 0, []);
  private query?: number;
  private askedOffset?: number;
  /** Without an id until its event has been loaded. */
  private selected?: { index: number; id?: string };
  /** A hidden view has no height, and forgets how far it was scrolled. */
  private scrollTop = 0;

  constructor(private readonly listeners: Listeners) {
    this.scroller.addEventListener("scroll", () => this.draw());
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => {
      if (this.scroller.scrollTop === 0) this.scroller.scrollTop = this.scrollTop;
      this.draw();
    }).observe(this.scroller);
  }

  show({ query, offset, history }: Listing): void {
    const old = this.layout;
    const fresh = new Layout(history.total, offset, history.events);
    const same = query === this.query;
    // An event that is not in both windows is taken to have moved down by what was added.
    const follow = (index: number, id?: string): number =>
      fresh.indexOf(id) ?? clamp(index + fresh.total - old.total, 0, fresh.total - 1);

    const y = this.scroller.clientHeight > 0 ? this.scroller.scrollTop : this.scrollTop;
    const atEnd = y + this.scroller.clientHeight >= old.top(old.total) - 1;
    const first = old.indexAt(y);
    const kept = fresh.rowTop(follow(first, old.event(first)?.id)) + y - old.rowTop(first);
    const target =
      !same || y === 0 ? 0 : atEnd && !old.event(first) ? fresh.top(fresh.total) : kept;

    const { selected } = this;
    const stays = selected && (same || fresh.indexOf(selected.id) !== undefined);
    this.selected = stays ? { ...selected, index: follow(selected.index, selected.id) } : undefined;
    this.layout = fresh;
    this.query = query;
    this.askedOffset = offset;
    this.canvas.style.height = `${fresh.top(fresh.total)}px`;
    // Setting it, even to what it is, would cut a smooth scroll short.
    if (target !== y) this.scroller.scrollTop = this.scrollTop = target;
    if (this.selected && this.selected.id === undefined) this.select(this.selected.index);
    else this.draw();
  }

  clear(): void {
    this.layout = new Layout(0, 0, []);
    this.query = undefined;
    this.canvas.style.height = "0";
    this.draw();
  }

  focus(): void {
    this.scroller.focus();
    this.select(this.selected?.index ?? this.layout.indexAt(this.scroller.scrollTop));
  }

  jumpTo(index: number): void {
    this.scroller.scrollTop = this.layout.top(index);
    this.select(index);
  }

  private select(wanted: number): void {
    const { layout, scroller } = this;
    if (layout.total === 0) return;
    const index = clamp(wanted, 0, layout.total - 1);
    const event = layout.event(index);
    this.selected = { index, id: event?.id };
    const lowest = layout.top(index + 1) - scroller.clientHeight;
    const highest = layout.rowTop(index) - (event?.group ? HEADING : 0);
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), highest);
    this.draw();
  }

  private press(key: KeyboardEvent): void {
    if (key.ctrlKey || key.metaKey || key.altKey) return;
    const { selected, layout, scroller } = this;
    const page = Math.max(1, Math.floor(scroller.clientHeight / ROW) - 1);
    const from = (step: number): number =>
      selected ? selected.index + step : layout.indexAt(scroller.scrollTop);
    const moves: Record<string, number> = {
      ArrowDown: from(1),
      ArrowUp: from(-1),
      PageDown: from(page),
      PageUp: from(-page),
      Home: 0,
      End: layout.total - 1,
    };
    const move = moves[key.key];
    if (move !== undefined) this.select(move);
    else if (key.key === "Enter" || key.key === " ") {
      if (selected?.id) this.listeners.onOpen(selected.id, key.key === "Enter");
    } else if (key.key === "ContextMenu" || (key.key === "F10" && key.shiftKey)) this.openMenu();
    else return;
    key.preventDefault();
  }

  /** The browser would open the list's menu, since the list has the focus and not its row. */
  private openMenu(): void {
    const row = this.canvas.querySelector("[aria-selected=true]");
    if (!row) return;
    const { left, bottom } = row.getBoundingClientRect();
    const where = { bubbles: true, cancelable: true, clientX: left + ROW, clientY: bottom };
    row.dispatchEvent(new MouseEvent("contextmenu", where));
  }

  private draw(): void {
    const { layout, scroller } = this;
    if (scroller.clientHeight > 0) this.scrollTop = scroller.scrollTop;
    const first = layout.indexAt(this.scrollTop);
    const last = layout.indexAt(this.scrollTop + scroller.clientHeight);

    const placed: (Part & { top: number; height: number; index?: number })[] = [];
    const end = Math.min(layout.total, last + OVERDRAW);
    for (let index = Math.max(0, first - OVERDRAW); index < end; index++) {
      const [event, group] = [layout.event(index), layout.heading(index)];
      if (event && group) {
        const part = { key: `heading ${event.id}`, data: group, draw: () => drawHeading(group) };
        placed.push({ ...part, top: layout.top(index), height: HEADING });
      }
      const row = event
        ? { key: `event ${event.id}`, data: event, draw: () => this.drawRow(event), index }
        : { key: `blank ${index}`, data: null, draw: () => div("blank") };
      placed.push({ ...row, top: layout.rowTop(index), height: layout.rowHeight(index) });
    }

    scroller.removeAttribute("aria-activedescendant");
    const nodes = this.rows.update(placed);
    for (const [place, { top, height, index }] of placed.entries()) {
      const node = nodes[place];
      if (!node) continue;
      Object.assign(node.style, { top: `${top}px`, height: `${height}px` });
      if (index === undefined) continue;
      const selected = layout.event(index)?.id === this.selected?.id;
      Object.assign(node, {
        ariaSelected: `${selected}`,
        ariaPosInSet: `${index + 1}`,
        ariaSetSize: `${layout.total}`,
      });
      if (selected) scroller.setAttribute("aria-activedescendant", node.id);
    }

    const group = this.scrollTop > 0 && layout.event(first)?.group;
    this.stuck.update(group ? [{ key: "", data: group, draw: () => drawHeading(group) }] : []);
    this.listeners.onScroll(first);
    this.load(first, last);
  }

  private load(first: number, last: number): void {
    const { start, end, total } = this.layout;
    const covered = start <= Math.max(0, first - MARGIN) && end >= Math.min(total, last + MARGIN);
    const offset = clamp(Math.round((first + last - WINDOW) / 2), 0, Math.max(0, total - WINDOW));
    if (covered || this.query === undefined || offset === this.askedOffset) return;
    this.askedOffset = offset;
    this.listeners.onWindow(this.query, offset);
  }

  private drawRow(event: HistoryEvent): HTMLElement {
    const { id, session, checkpoint } = event;
    const choose = (): void => this.select(this.layout.indexOf(id) ?? 0);
    const row = element("div", {
      id: `event-${encodeURIComponent(id)}`,
      role: "option",
      oncontextmenu: choose,
      onclick: ({ detail: clicks }) => {
        choose();
        this.listeners.onOpen(id, clicks > 1);
      },
    });
    const context: RowContext = { event: id, session, checkpoint };
    row.dataset.vscodeContext = JSON.stringify({
      ...context,
      preventDefaultContextMenuItems: true,
    });
    return drawEvent(row, event);
  }
}

function drawHeading({ label, count }: EventGroup): HTMLElement {
  const properties = { className: "heading", role: "presentation", title: label };
  return element("div", properties, span("label", label), span("count", count.toLocaleString()));
}
