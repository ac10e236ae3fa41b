// The History view's page: a search box, filters, the activity strip and the list.

import type { Chip, FromList, ToList } from "../src/history/page-messages";
import type { History } from "../src/protocol";
import { ActivityStrip } from "./activity-strip";
import { codicon, div, element, iconButton, span } from "./dom";
import { EventList } from "./event-list";
import { connect } from "./host";
import { KeyedChildren } from "./keyed";

const TYPING_MS = 150;

const send = connect<ToList, FromList>(receive);

const search = element("input", {
  type: "text",
  role: "searchbox",
  placeholder: "Search",
  ariaLabel: "Search history",
  spellcheck: false,
});
const clear = iconButton("clear-all", "Clear Search and Filters", () => {
  clearTimeout(typing);
  search.value = "";
  search.focus();
  send({ kind: "clear" });
});
const total = element("span", { className: "total", role: "status" });
const filters = element("div", { className: "chips", role: "group", ariaLabel: "Filters" });
const chips = new KeyedChildren(filters);
const notice = element("div", { className: "notice", role: "status" }, "Reading the history…");
const strip = new ActivityStrip((offset) => list.jumpTo(offset));
const list: EventList = new EventList({
  onWindow: (query, offset) => send({ kind: "scroll", query, offset }),
  onOpen: (event, focus) => send({ kind: "open", event, focus }),
  onScroll: (first) => strip.point(first),
});
let typing: number | undefined;

clear.disabled = true;
document.body.append(
  div("controls", div("search", search, total, clear), filters, strip.root),
  notice,
  list.root,
);

search.addEventListener("input", searchSoon);
search.addEventListener("keydown", (event) => {
  // These keys belong to an input method while it is composing.
  if (event.isComposing) return;
  if (event.key === "ArrowDown" || event.key === "Enter") {
    event.preventDefault();
    list.focus();
  } else if (event.key === "Escape" && search.value) {
    search.value = "";
    searchSoon();
  }
});
list.root.addEventListener("keydown", (event) => {
  if (event.key !== "/") return;
  event.preventDefault();
  focusSearch();
});

function receive(message: ToList): void {
  switch (message.kind) {
    case "listing":
      strip.show(message.history.activity);
      summarise(message.history);
      return list.show(message);
    case "chips":
      chips.update(
        message.chips.map((chip) => ({ key: chip.id, data: chip, draw: () => drawChip(chip) })),
      );
      clear.disabled = !message.filtered;
      return;
    case "text":
      search.value ||= message.text;
      return;
    case "focus":
      return focusSearch();
    case "failure":
      strip.show([]);
      list.clear();
      say(total, "");
      say(notice, message.message);
      notice.classList.add("failure");
  }
}

function summarise({ total: events, pending, message }: History): void {
  const waiting = pending > 0 && `Still reading. ${pending.toLocaleString()} more to come…`;
  say(total, `${events.toLocaleString()} ${events === 1 ? "event" : "events"}`);
  say(notice, [message, waiting].filter(Boolean).join(" "));
  notice.classList.remove("failure");
}

/** A screen reader repeats a status whenever it is set, even to the same words. */
function say(status: HTMLElement, text: string): void {
  if (status.textContent !== text) status.textContent = text;
}

function searchSoon(): void {
  clearTimeout(typing);
  typing = setTimeout(() => send({ kind: "search", text: search.value }), TYPING_MS);
}

function focusSearch(): void {
  search.focus();
  search.select();
}

function drawChip({ id, label, active, toggle }: Chip): HTMLElement {
  return element(
    "button",
    {
      className: active ? "chip active" : "chip",
      title: label,
      onclick: () => send({ kind: "chip", id }),
      ...(toggle ? { ariaPressed: `${active}` } : { ariaHasPopup: "listbox" }),
    },
    span("label", label),
    !toggle && codicon("chevron-down"),
  );
}
