// The page of one event's detail.

import type { FromEvent, ToEvent } from "../src/history/page-messages";
import type { EventAction, EventDetail, HistoryEvent } from "../src/protocol";
import { div, element, iconButton, span } from "./dom";
import { drawBookmark, drawIcon, drawLane } from "./event-row";
import { connect } from "./host";
import { KeyedChildren, type Part } from "./keyed";
import { drawFacts, drawSection } from "./sections";

/** The server lists the likeliest actions first. The others would make a wall of buttons. */
const BUTTONS = 4;

const send = connect<ToEvent, FromEvent>(receive);
const page = new KeyedChildren(document.body.appendChild(element("main", {})));

let shown: string | undefined;
/** Which sections of this event are open, for when one is drawn again. */
const opened = new Map<string, boolean>();

function receive(message: ToEvent): void {
  if (message.kind === "detail") return show(message.detail, message.canGoBack);
  const draw = (): HTMLElement => element("p", { role: "alert" }, message.message);
  page.update([{ key: "failure", data: message, draw }]);
}

function show({ event, facts, sections, actions }: EventDetail, canGoBack: boolean): void {
  if (event.id !== shown) {
    shown = event.id;
    opened.clear();
    page.update([]);
    scrollTo(0, 0);
  }
  const drawn = sections.map((section, index): Part => {
    const key = `${index} ${section.title}`;
    const draw = (): HTMLElement => {
      const details = drawSection(section, opened.get(key) ?? !section.collapsed, send);
      details.addEventListener("toggle", () => opened.set(key, details.open));
      return details;
    };
    return { key, data: section, draw };
  });
  page.update([
    { key: "header", data: [event, canGoBack], draw: () => drawHeader(event, canGoBack) },
    { key: "actions", data: actions, draw: () => drawActions(actions) },
    { key: "facts", data: facts, draw: () => drawFacts(facts, send) },
    ...drawn,
  ]);
}

function drawHeader(event: HistoryEvent, canGoBack: boolean): HTMLElement {
  const { label, description, age, lane, checkpoint, failed } = event;
  return element(
    "header",
    { className: failed ? "failed" : "" },
    div(
      "title",
      canGoBack && iconButton("arrow-left", "Back", () => send({ kind: "back" })),
      drawIcon(event),
      element("h1", {}, label),
    ),
    div(
      "subtitle",
      drawLane(lane),
      checkpoint !== null && drawBookmark(),
      span("", [description, age].filter(Boolean).join(" · ")),
    ),
  );
}

function drawActions(actions: EventAction[]): HTMLElement {
  const rest = actions.length > BUTTONS ? actions.slice(BUTTONS - 1) : [];
  const offer = (): void => send({ kind: "offer", actions: rest });
  const more =
    rest.length > 0 &&
    element("button", { className: "action", ariaHasPopup: "listbox", onclick: offer }, "More…");
  // A disabled one stays reachable, and says why when it is chosen.
  const buttons = actions.slice(0, actions.length - rest.length).map((offered) => {
    const { label, disabled } = offered.action;
    const onclick = (): void => send({ kind: "act", action: offered });
    return element(
      "button",
      { className: "action", title: disabled ?? "", ariaDisabled: `${disabled !== null}`, onclick },
      label,
    );
  });
  return element(
    "div",
    { className: "actions", role: "group", ariaLabel: "Actions" },
    ...buttons,
    more,
  );
}
