// A question's checklist as a view: Review, or Edit Context.
//
// A tick goes to the server, whose answer replaces the question. So a button always stands for
// what is on screen.

import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { drawFile } from "../file-items";
import { inform, reportFailure, warn } from "../messages";
import type { Button, ChecklistKind, ChecklistRow, FileChoice, Question } from "../protocol";
import { server } from "../server/server";
import { showDiffs, showFileDiff } from "../tabs/diffs";
import { DIMMED } from "../timeline/decorations";
import { drawIcon, drawText } from "../timeline/items";
import { pointedAt, Tree } from "../tree";

const REST_MS = 500;

/** VS Code knows a row by its object, so each id keeps one. */
interface Entry {
  row: ChecklistRow;
}

interface Asked {
  folder: string;
  question: Question;
  settle: (pressed: Button | undefined) => void;
}

class ChecklistView extends Tree<Entry> {
  private open?: Asked;
  private readonly entries = new Map<string, Entry>();
  /** The rows' ids, as they are nested. */
  private layout?: string;
  /** Ticks, one after another. A button waits for them. */
  private sending = Promise.resolve();

  /** The context key `shownBy` holds the number of buttons, and makes the view appear. */
  constructor(
    id: string,
    private readonly shownBy: string,
  ) {
    super(id, { manageCheckboxStateManually: true });
    server.onDidChange(coalesce(REST_MS, () => this.open?.question.checklist?.live && this.send()));
    this.view.onDidChangeCheckboxState(({ items }) => {
      for (const [entry, state] of items) {
        void this.send(entry, state === vscode.TreeItemCheckboxState.Checked ? "tick" : "untick");
      }
    });
  }

  /** Gives the button that was pressed, or nothing if the person cancelled. */
  async ask(folder: string, question: Question): Promise<Button | undefined> {
    this.cancel();
    const pressed = new Promise<Button | undefined>((settle) => {
      this.open = { folder, question, settle };
    });
    this.draw();
    await this.focus();
    return pressed;
  }

  /** A view's buttons are fixed, so they stand for the question's by their place. */
  async press(place: number): Promise<void> {
    const seen = this.open?.question;
    await this.sending;
    const question = this.open?.question;
    const button = question?.buttons[place];
    if (!button) return;
    if (question !== seen && !question.checklist?.live)
      void inform("The preview has just changed. Look at it, then choose Apply.");
    else if (button.disabled !== null) void warn(button.disabled);
    else this.close(button);
  }

  cancel(): void {
    if (this.open) this.close(undefined);
  }

  async showSelected(): Promise<void> {
    const row = (await this.justSelected())?.row;
    if (!this.open || !row?.files[0]) return;
    if (row.label === null) return showFileDiff(this.open.folder, row.files[0], "now ↔ after");
    await showDiffs(this.open.folder, { title: row.label, files: row.files, sides: [] });
  }

  async showAll(): Promise<void> {
    if (!this.open) return;
    const { folder, question } = this.open;
    const files = flatten(this.rows).flatMap((row) => (row.ticked ? row.files : []));
    await showDiffs(folder, { title: question.title.replace(/\?$/, ""), files, sides: [] });
  }

  getTreeItem({ row }: Entry): vscode.TreeItem {
    return drawRow(row, this.open?.question.checklist?.kind);
  }

  getChildren(parent?: Entry): Entry[] {
    return (parent?.row.children ?? this.rows).flatMap(({ id }) => this.entries.get(id) ?? []);
  }

  private get rows(): ChecklistRow[] {
    return this.open?.question.checklist?.rows ?? [];
  }

  send(entry?: Entry, choice?: FileChoice): Promise<void> {
    const { open } = this;
    const answers = entry && choice && { row: entry.row.id, choice };
    this.sending = this.sending.then(async () => {
      if (!open || open !== this.open) return;
      try {
        const params = { folder: open.folder, next: open.question.checklist?.next, answers };
        const { question } = await server.request("turnback/dialog", params);
        open.question = question ?? open.question;
        if (this.open === open) this.draw(entry);
      } catch (error) {
        // The ticks on screen match nothing that the server has said, so nothing may be applied.
        if (this.open === open) this.cancel();
        void reportFailure(error);
      }
    });
    return this.sending;
  }

  private close(pressed: Button | undefined): void {
    this.open?.settle(pressed);
    this.open = this.layout = undefined;
    this.entries.clear();
    this.draw();
  }

  /** The box of `toggled` has changed on screen, whatever the server made of that. */
  private draw(toggled?: Entry): void {
    const rows = flatten(this.rows);
    const changed = toggled ? [toggled] : [];
    const look = (row: ChecklistRow): string => JSON.stringify({ ...row, children: undefined });
    for (const row of rows) {
      const entry = this.entries.get(row.id) ?? { row };
      if (look(entry.row) !== look(row)) changed.push(entry);
      this.entries.set(row.id, Object.assign(entry, { row }));
    }
    const layout = JSON.stringify(rows.map(({ id }) => id));
    const message = this.open?.question.checklist?.message.replaceAll("\n", " ");
    this.redraw(layout === this.layout ? changed : "all", message);
    this.layout = layout;
    const buttons = this.open?.question.buttons.length ?? 0;
    void vscode.commands.executeCommand("setContext", this.shownBy, buttons);
  }
}

const review = new ChecklistView("turnback.review", "turnback.reviewing");
const context = new ChecklistView("turnback.context", "turnback.editing");

export const checklists = { files: review, context };

export const checklistCommands = {
  "context.apply": () => context.press(0),
  "context.newSession": () => context.press(1),
  "context.cancel": () => context.cancel(),
  "review.apply": () => review.press(0),
  "review.merge": () => review.press(1),
  "review.cancel": () => review.cancel(),
  "review.click": () => review.showSelected(),
  "review.showAll": () => review.showAll(),
  "review.overwrite": (entry?: Entry) => review.send(pointedAt(entry), "overwrite"),
};

function flatten(rows: ChecklistRow[]): ChecklistRow[] {
  return rows.flatMap((row) => [row, ...flatten(row.children)]);
}

function drawRow(row: ChecklistRow, kind: ChecklistKind | undefined): vscode.TreeItem {
  const { id, label, description, ticked, files, children } = row;
  const item = label === null && files[0] ? drawFile(files[0], description) : drawLabel(row);
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  item.id = id;
  if (children.length > 0) item.collapsibleState = kind === "files" ? Expanded : Collapsed;
  if (files.length > 0) item.command = { command: "turnback.review.click", title: "Show Changes" };
  if (row.overwritable) item.contextValue = "conflict";
  if (ticked !== null) {
    item.checkboxState = {
      state: ticked ? Checked : Unchecked,
      accessibilityInformation: { label: `${kind === "files" ? "Change" : "Keep"} ${label ?? id}` },
    };
  }
  return item;
}

function drawLabel({ label, description, icon, dimmed, files }: ChecklistRow): vscode.TreeItem {
  const move = files.length > 0 ? new vscode.ThemeIcon("arrow-right") : undefined;
  return {
    ...drawText(label ?? "", description),
    tooltip: [label, description].filter(Boolean).join(", "),
    iconPath: icon ? drawIcon(icon, dimmed) : move,
    resourceUri: dimmed ? DIMMED : undefined,
  };
}
