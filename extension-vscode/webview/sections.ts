// The parts that an event's detail is made of. None of them knows a type of event.

import { isFolder, LETTERS } from "../src/changes";
import type { FromEvent } from "../src/history/page-messages";
import type { Fact, FileChange, Section, Share, SideBySide } from "../src/protocol";
import { type Child, codicon, div, element, iconButton, span, themeColor } from "./dom";
import { drawEvent } from "./event-row";

type Send = (message: FromEvent) => void;

const SHARE_COLORS = ["blue", "purple", "green", "yellow", "red"];

/** Its content is drawn when it is first opened, since a transcript can be long. */
export function drawSection(section: Section, open: boolean, send: Send): HTMLDetailsElement {
  const title = element("summary", {}, codicon("chevron-right"), element("h2", {}, section.title));
  const details = element("details", { open }, title);
  const fill = (): void => {
    if (details.open && details.childElementCount === 1)
      details.append(div("content", ...drawParts(section, send)));
  };
  details.addEventListener("toggle", fill);
  fill();
  return details;
}

function drawParts({ facts, bar, text, files, patch, rows, events }: Section, send: Send): Child[] {
  const nested = events.map((event) =>
    drawEvent(element("button", { onclick: () => send({ kind: "open", event: event.id }) }), event),
  );
  return [
    facts.length > 0 && drawFacts(facts, send),
    bar.length > 0 && drawBar(bar),
    text && element("pre", { className: "text" }, text),
    files.length > 0 && stack(files.map((file) => drawFile(file, send))),
    patch && drawPatch(patch),
    rows.length > 0 && drawSides(rows),
    events.length > 0 && stack(nested),
  ];
}

function stack(children: HTMLElement[]): HTMLElement {
  const made = div("stack");
  for (const child of children) made.append(child);
  return made;
}

export function drawFacts(facts: Fact[], send: Send): HTMLElement {
  const pairs = facts.flatMap(({ label, value, copyable }) => [
    element("dt", {}, label),
    element(
      "dd",
      {},
      span(copyable ? "code" : "", value),
      copyable && iconButton("copy", `Copy ${label}`, () => send({ kind: "copy", text: value })),
    ),
  ]);
  return element("dl", {}, ...pairs);
}

function drawBar(shares: Share[]): HTMLElement {
  const bar = element("div", { className: "shares", ariaHidden: "true" });
  const legend = element("ul", { className: "legend" });
  for (const [index, { label, amount }] of shares.entries()) {
    const part = element("div", { title: label, hidden: amount === 0 });
    const swatch = span("swatch");
    part.style.flexGrow = `${amount}`;
    const color = themeColor(`charts.${SHARE_COLORS[index % SHARE_COLORS.length]}`);
    part.style.background = swatch.style.background = color;
    bar.append(part);
    legend.append(element("li", {}, swatch, label));
  }
  return div("", bar, legend);
}

function drawFile(file: FileChange, send: Send): HTMLElement {
  const { path, kind, added, removed } = file;
  const folder = isFolder(file);
  return element(
    "button",
    {
      className: "file",
      ariaLabel: `${path}, ${kind}`,
      disabled: folder,
      onclick: () => send({ kind: "diff", file }),
    },
    span(`mark ${kind}`, LETTERS[kind]),
    span("label", folder ? `${path}/` : path),
    added > 0 && span("created", `+${added}`),
    removed > 0 && span("deleted", `−${removed}`),
  );
}

function drawPatch(patch: string): HTMLElement {
  const pre = element("pre", { className: "patch" });
  // Inside a hunk, `--- x` is a removed line. Only the hunk's own counts say where it ends.
  let [oldLeft, newLeft] = [0, 0];
  let run: HTMLElement | undefined;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    let kind = "header";
    if (hunk) {
      [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
      kind = "hunk";
    } else if (line.startsWith("\\")) kind = "hunk";
    else if (oldLeft > 0 || newLeft > 0) {
      kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "same";
      if (kind !== "added") oldLeft--;
      if (kind !== "removed") newLeft--;
    }
    if (run?.className !== kind) run = pre.appendChild(div(kind));
    run.append(`${line}\n`);
  }
  return pre;
}

function drawSides(rows: SideBySide[]): HTMLElement {
  const table = element("table", { className: "sides" });
  for (const { left, right, changed } of rows) {
    const cell = (text: string | null, change: string): HTMLElement =>
      element(
        "td",
        { className: text === null ? "absent" : changed ? change : "" },
        text === "" ? " " : text,
      );
    table.append(element("tr", {}, cell(left, "removed"), cell(right, "added")));
  }
  return table;
}
