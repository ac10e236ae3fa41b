// How an event looks, in the list and inside another event.

import { lookOf, tint } from "../src/icons";
import type { HistoryEvent, LaneBadge, Span } from "../src/protocol";
import { type Child, codicon, div, element, span, themeColor } from "./dom";

/** Fills `row`. Its height depends only on whether there is an excerpt. */
export function drawEvent<Row extends HTMLElement>(row: Row, event: HistoryEvent): Row {
  const { label, description, age, lane, failed, checkpoint, markedLabel, excerpt } = event;
  const excerptText = excerpt.map(({ text }) => text).join("");
  const states = [failed && "failed", checkpoint !== null && "checkpoint"];
  row.classList.add("event");
  row.classList.toggle("failed", failed);
  row.ariaLabel = [label, description, age, `lane ${lane.name}`, ...states, excerptText]
    .filter(Boolean)
    .join(", ");
  row.title = [label, description, excerptText, new Date(event.time).toLocaleString()]
    .filter(Boolean)
    .join("\n");
  row.append(
    drawIcon(event),
    div(
      "lines",
      div(
        "line",
        span("label", ...(markedLabel.length > 0 ? mark(markedLabel) : [label])),
        checkpoint !== null && drawBookmark(),
      ),
      div("line minor", drawLane(lane), span("description", description), span("age", age)),
      excerpt.length > 0 && div("line minor", span("excerpt", ...mark(excerpt))),
    ),
  );
  return row;
}

export function drawIcon({ icon, failed }: HistoryEvent): HTMLElement {
  const [name, color] = lookOf(icon);
  return codicon(name, failed ? "list.errorForeground" : color);
}

export function drawBookmark(): HTMLElement {
  return element("span", { className: "bookmark", title: "A checkpoint" }, codicon("bookmark"));
}

export function drawLane({ name, colour }: LaneBadge): HTMLElement {
  const badge = span("lane", name);
  badge.style.setProperty("--lane", themeColor(tint(colour)));
  return badge;
}

/** A narrow side bar shows few letters, and the first match must be among them. */
const LEAD = 14;

function mark(spans: Span[]): Child[] {
  return spans.map(({ text, matched }, index) => {
    if (matched) return element("mark", {}, text);
    const letters = [...text];
    const crowds = index === 0 && spans.length > 1 && letters.length > 2 * LEAD;
    return crowds ? `…${letters.slice(-LEAD).join("")}` : text;
  });
}
