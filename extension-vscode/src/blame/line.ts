// Who wrote a line. Hovering over code never shows this, since that is the language's place: it
// shows over the faint note after the cursor's line, which only an agent's lines get, or on request.

import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { runEventAction } from "../history/event-actions";
import { links, paragraphs } from "../markdown";
import { inert, inform, log } from "../messages";
import type { Author, EventAction } from "../protocol";
import { explain } from "../server/failure";
import { locate } from "../server/folders";
import { withProgress } from "../server/progress";
import { server } from "../server/server";
import { subscriptions } from "../subscriptions";
import { shorten } from "../words";

/** The cursor must rest this long, so that typing and scrolling by key ask nothing. */
const SETTLE_MS = 300;
const REST_MS = 2000;
const NOTE_LENGTH = 70;
/** VS Code asks for hovers that it never shows, so the one on screen need not be the last. */
const LINKS_KEPT = 300;

interface Blamed {
  document: vscode.TextDocument;
  version: number;
  line: number;
  folder: string;
  author: Author;
}

export class LineBlame implements vscode.HoverProvider {
  private readonly note = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 3em" },
  });
  private settling?: NodeJS.Timeout;
  private noted?: Blamed;
  private readonly drawn = new WeakMap<vscode.TextEditor, string>();
  /** For the hover that the command opens at the cursor, until the cursor moves. */
  private asked?: Blamed & { position: vscode.Position };
  /** The recent hovers' actions. A link carries only a number, so it holds no recorded text. */
  private readonly linked = new Map<number, [folder: string, action: EventAction]>();
  private linkCount = 0;

  readonly commands = {
    blameLine: () => this.showHover(),
    "blame.act": (link: number) => {
      const target = this.linked.get(link);
      return target && runEventAction(...target);
    },
  };

  constructor() {
    subscriptions.push(
      { dispose: () => clearTimeout(this.settling) },
      this.note,
      vscode.languages.registerHoverProvider({ scheme: "file" }, this),
      vscode.window.onDidChangeActiveTextEditor(() => this.moved()),
      vscode.window.onDidChangeTextEditorSelection(() => this.moved()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === vscode.window.activeTextEditor?.document) this.moved();
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("turnback.blameCurrentLine")) this.annotate();
      }),
    );
  }

  readonly reload = coalesce(REST_MS, () => this.annotate());

  provideHover(document: vscode.TextDocument, position: vscode.Position): vscode.Hover | undefined {
    const { end } = document.lineAt(position).range;
    const asked = this.asked?.position.isEqual(position) ? this.asked : undefined;
    const blamed = asked ?? (position.isEqual(end) ? this.noted : undefined);
    if (!blamed || !isAbout(blamed, document, position.line)) return undefined;

    const { label, description, prompt, actions } = blamed.author;
    const offered = actions.map((action) => {
      this.linked.set(++this.linkCount, [blamed.folder, action]);
      this.linked.delete(this.linkCount - LINKS_KEPT);
      return { label: action.action.label, argument: this.linkCount };
    });
    const text = paragraphs(label, description, prompt ? `“${prompt}”` : "");
    return new vscode.Hover(
      [text, links("turnback.blame.act", offered)],
      new vscode.Range(position, position),
    );
  }

  private async showHover(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !locate(editor.document.uri)) {
      return void inform("Put the cursor in a file of this workspace first.");
    }
    const blamed = await withProgress("Tracing the line", () => this.read(editor));
    if (!blamed) return void inform("This line is past the end of the file's text.");
    this.asked = { ...blamed, position: editor.selection.active };
    // A hover that is already open would only be focused, and would not ask again.
    await vscode.commands
      .executeCommand("editor.action.hideHover")
      .then(undefined, () => undefined);
    await vscode.commands.executeCommand("editor.action.showHover");
  }

  private moved(): void {
    // News of a move can arrive after the command that followed it.
    const cursor = vscode.window.activeTextEditor?.selection.active;
    const { asked } = this;
    if (asked && !(isCurrent(asked) && cursor?.isEqual(asked.position))) this.asked = undefined;
    if (this.noted && !isCurrent(this.noted)) this.draw(undefined);
    clearTimeout(this.settling);
    if (!this.noted) this.settling = setTimeout(this.annotate, SETTLE_MS);
  }

  private readonly annotate = coalesce(0, async () => {
    const editor = vscode.window.activeTextEditor;
    const wanted = vscode.workspace.getConfiguration("turnback").get<boolean>("blameCurrentLine");
    if (!editor || !wanted || !vscode.workspace.isTrusted) return this.draw(undefined);
    try {
      const blamed = await this.read(editor);
      this.draw(blamed?.author.kind === "agent" && isCurrent(blamed) ? blamed : undefined);
    } catch (error) {
      // Nobody asked, and many files have no blame: ignored ones, or very large ones.
      log.debug(`blame: ${explain(error)}`);
      this.draw(undefined);
    }
  });

  private async read({ document, selection }: vscode.TextEditor): Promise<Blamed | undefined> {
    const file = locate(document.uri);
    const { line } = selection.active;
    const afterLastBreak = line === document.lineCount - 1 && document.lineAt(line).text === "";
    if (!file || afterLastBreak) return undefined;
    const { version } = document;
    const text = document.isDirty ? document.getText() : undefined;
    const params = { ...file, text, line: line + 1 };
    const { lines, authors } = await server.request("turnback/blame", params);
    const author = lines[0] && authors[lines[0].author];
    return author && { document, version, line, folder: file.folder, author };
  }

  private draw(blamed: Blamed | undefined): void {
    this.noted = blamed;
    for (const editor of vscode.window.visibleTextEditors) {
      const notes = blamed && editor === vscode.window.activeTextEditor ? [noteFor(blamed)] : [];
      // Setting the same note again would redraw the line, and the hover that is being read.
      const look = JSON.stringify(notes);
      if (look !== (this.drawn.get(editor) ?? "[]")) editor.setDecorations(this.note, notes);
      this.drawn.set(editor, look);
    }
  }
}

function noteFor({ document, line, author }: Blamed): vscode.DecorationOptions {
  const { end } = document.lineAt(line).range;
  const text = shorten([author.description, author.label].filter(Boolean).join(" · "), NOTE_LENGTH);
  return {
    range: new vscode.Range(end, end),
    renderOptions: { after: { contentText: inert(text) } },
  };
}

function isAbout(blamed: Blamed, document: vscode.TextDocument, line: number): boolean {
  return (
    blamed.document === document && blamed.version === document.version && blamed.line === line
  );
}

function isCurrent(blamed: Blamed): boolean {
  const editor = vscode.window.activeTextEditor;
  return editor !== undefined && isAbout(blamed, editor.document, editor.selection.active.line);
}
