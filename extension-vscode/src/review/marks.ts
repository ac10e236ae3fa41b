// Marks the hunks that are left to review: a bar along the gutter, and Keep and Undo above each.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { inert, log } from "../messages";
import type { ReviewedHunk } from "../protocol";
import { explain } from "../server/failure";
import { locate } from "../server/folders";
import { server } from "../server/server";
import { subscriptions } from "../subscriptions";
import { shorten } from "../words";

/** Between two answers, VS Code moves the marks along with the text. */
const TYPING_REST_MS = 200;
const RECORDING_REST_MS = 20;
const ORIGIN_LENGTH = 80;

/** What a command acts on. */
export interface Hunks {
  folder: string;
  path: string;
  hunks: string[];
}

interface Answer {
  version: number;
  /** It is about the file on disk, which VS Code may load only after it has been recorded. */
  isSaved: boolean;
  /** It stays true while the person types: typing makes no agent's hunk. */
  isUntouched: boolean;
  hunks: Promise<ReviewedHunk[]>;
}

export class Marks implements vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;
  private readonly written = mark({
    borderWidth: "0 0 0 3px",
    backgroundColor: new vscode.ThemeColor("diffEditor.insertedLineBackground"),
  });
  private readonly removed = mark({ borderWidth: "2px 0 0 0" });
  /** Forgotten whenever something is recorded. */
  private answers = new WeakMap<vscode.TextDocument, Answer>();
  private readonly drawn = new WeakMap<vscode.TextEditor, [number, ReviewedHunk[]]>();

  constructor() {
    subscriptions.push(
      ...[this.written, this.removed],
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
      vscode.window.onDidChangeVisibleTextEditors(this.draw),
      vscode.window.onDidChangeActiveTextEditor(this.draw),
      vscode.workspace.onDidChangeTextDocument(coalesce(TYPING_REST_MS, this.draw)),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("turnback.markAgentChanges")) this.reload();
      }),
    );
  }

  reload(): void {
    this.answers = new WeakMap();
    this.draw();
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const file = locate(document.uri);
    if (!file) return [];
    return (await this.hunksIn(document)).flatMap((hunk) => {
      const target: Hunks = { ...file, hunks: [hunk.id] };
      const lens = (title: string, command: string, tooltip: string): vscode.CodeLens =>
        new vscode.CodeLens(linesOf(hunk, document), {
          title,
          tooltip,
          command: `turnback.${command}`,
          arguments: [target],
        });
      const origin = inert(shorten(hunk.description, ORIGIN_LENGTH));
      return [
        lens("Keep", "keepHunk", "Take the mark away"),
        lens("Undo", "undoHunk", "Put back what was here before"),
        lens(origin, "hunk.show", `${hunk.description}\nShow what was here before`),
      ];
    });
  }

  /** From the top down, for the text as it is on screen. */
  hunksIn(document: vscode.TextDocument): Promise<ReviewedHunk[]> {
    const known = this.answers.get(document);
    const { version, isDirty } = document;
    const holds = isDirty
      ? known?.isUntouched || (known?.version === version && !known.isSaved)
      : known?.isSaved;
    if (known && holds) return known.hunks;
    const answer = { version, isSaved: !isDirty, isUntouched: false, hunks: read(document) };
    void answer.hunks.then((hunks) => (answer.isUntouched = !isDirty && hunks.length === 0));
    this.answers.set(document, answer);
    return answer.hunks;
  }

  private readonly draw = coalesce(RECORDING_REST_MS, () =>
    Promise.all(vscode.window.visibleTextEditors.map((editor) => this.drawIn(editor))),
  );

  private async drawIn(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const { version } = document;
    const hunks = await this.hunksIn(document);
    if (version !== document.version) return;
    if (editor === vscode.window.activeTextEditor)
      void vscode.commands.executeCommand("setContext", "turnback.hasMarks", hunks.length > 0);
    const [drawnAt, drawn] = this.drawn.get(editor) ?? [version, []];
    const isSame = isDeepStrictEqual(hunks, drawn);
    if (isSame && (drawnAt === version || hunks.length === 0)) return;
    this.drawn.set(editor, [version, hunks]);
    const ranges = (hasLines: boolean): vscode.Range[] =>
      hunks.filter(({ added }) => added > 0 === hasLines).map((hunk) => linesOf(hunk, document));
    editor.setDecorations(this.written, ranges(true));
    editor.setDecorations(this.removed, ranges(false));
    if (!isSame) this.changed.fire();
  }
}

/** A border, since an icon in the gutter would take the clicks that set a breakpoint. */
function mark(look: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
  const color = new vscode.ThemeColor("charts.purple");
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle: "solid",
    borderColor: color,
    overviewRulerColor: color,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    ...look,
  });
}

async function read(document: vscode.TextDocument): Promise<ReviewedHunk[]> {
  const file = locate(document.uri);
  const wanted = vscode.workspace.getConfiguration("turnback").get<boolean>("markAgentChanges");
  if (!file || !wanted) return [];
  try {
    const text = document.isDirty ? document.getText() : undefined;
    const { files } = await server.request("turnback/review", { ...file, text });
    return files[0]?.hunks ?? [];
  } catch (error) {
    // Nobody asked, and nothing may have been recorded here yet.
    log.debug(`review: ${explain(error)}`);
    return [];
  }
}

/** For a hunk that only removes lines, the line that followed them. */
export function linesOf({ line, added }: ReviewedHunk, text: vscode.TextDocument): vscode.Range {
  return text.validateRange(new vscode.Range(line - 1, 0, line - 2 + Math.max(added, 1), 0));
}
