// Puts the parts together. The server decides; the extension draws and forwards.

import { delimiter, dirname } from "node:path";
import * as vscode from "vscode";
import { FileHistory } from "./blame/file-history";
import { LineBlame } from "./blame/line";
import { ContextEditor } from "./context/editor";
import { Meter } from "./context/meter";
import { fileDecorations } from "./file-items";
import { historyCommands } from "./history/commands";
import { EventActions } from "./history/event-actions";
import { EventTab } from "./history/event-tab";
import { HistoryView } from "./history/view";
import { laneCommands } from "./lanes/commands";
import { showSelectedStep, showSteps } from "./lanes/steps";
import { showLanes } from "./lanes/view";
import { reportFailure } from "./messages";
import { createCheckpoint } from "./recording/mark";
import { startRecording, stopRecording } from "./recording/setup";
import { RecordingState } from "./recording/state";
import { showStatusBar } from "./recording/status-bar";
import { showStatusViews } from "./recording/status-view";
import { RollbackFlow } from "./rollback/flow";
import { Review } from "./rollback/review";
import type { ReviewRow } from "./rollback/review-rows";
import { syncDocuments } from "./server/documents";
import { explain } from "./server/failure";
import { openFolders } from "./server/folders";
import { Server } from "./server/server";
import { Continuing } from "./sessions/continuing";
import { Programs } from "./sessions/programs";
import { Details } from "./tabs/details";
import { provideVersions } from "./tabs/diffs";
import { Terminals } from "./tabs/terminals";
import { Actions } from "./timeline/actions";
import { timelineCommands } from "./timeline/commands";
import { rowDecorations } from "./timeline/decorations";
import { TimelineTree } from "./timeline/tree";

/** Rows say how long ago something happened, so they age even when nothing is recorded. */
const AGEING_MS = 60_000;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Turnback", { log: true });
  const program = (): string =>
    vscode.workspace.getConfiguration("turnback").get<string>("serverPath") ||
    context.asAbsolutePath(process.platform === "win32" ? "bin/turnback.exe" : "bin/turnback");
  const server = new Server(program, log);
  // Last on the PATH of terminals, so a `turnback` that the person installed comes first.
  context.environmentVariableCollection.description = "Adds the turnback command";
  context.environmentVariableCollection.append("PATH", delimiter + dirname(program()));

  const state = new RecordingState(server);
  const tree = new TimelineTree(server, log);
  const details = new Details(server);
  const terminals = new Terminals(server, program);
  const review = new Review(server);
  const flow = new RollbackFlow(server, review, terminals);
  const contextEditor = new ContextEditor(server, flow, terminals);
  const meter = new Meter(state, terminals);
  const continuing = new Continuing(server, terminals);
  const programs = new Programs(terminals);
  const actions = new Actions(server, flow, terminals, continuing, programs, contextEditor);
  const lanes = showLanes(server);
  const steps = showSteps(server);
  const eventActions = new EventActions(server, actions, tree, terminals);
  const eventTab = new EventTab(server, context.extensionUri, eventActions);
  const history = new HistoryView(server, context.extensionUri, eventTab);
  const fileHistory = new FileHistory(server, eventActions);
  const blame = new LineBlame(server, eventActions, log);
  const views = [tree, lanes, steps, history, eventTab, fileHistory, blame];
  const reloadViews = (): void => views.forEach((view) => view.reload());
  const reload = (): void => {
    reloadViews();
    void state.read();
  };
  const ageing = setInterval(reloadViews, AGEING_MS);

  context.subscriptions.push(
    ...[server, state, details, terminals, review, contextEditor, meter, ...views, log],
    { dispose: () => clearInterval(ageing) },
    syncDocuments(server),
    openFolders(server, log, reload),
    provideVersions(server),
    showStatusBar(state),
    showStatusViews(state),
    vscode.window.registerFileDecorationProvider(rowDecorations),
    vscode.window.registerFileDecorationProvider(fileDecorations),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.start()),
    ...registerCommands(log, {
      ...timelineCommands(tree, actions, details, meter),
      ...laneCommands(server, lanes, flow, terminals),
      ...historyCommands(server, history, eventActions),
      ...fileHistory.commands,
      ...blame.commands,
      refresh: reload,
      showTimeline: () => vscode.commands.executeCommand("turnback.timeline.focus"),
      showLog: () => log.show(),
      startRecording: () => startRecording(server, state),
      stopRecording: () => stopRecording(server, state),
      createCheckpoint: () => createCheckpoint(server),
      "meter.click": () => meter.offerActions(),
      "steps.click": () => showSelectedStep(server, steps),
      "context.apply": () => contextEditor.finish("apply"),
      "context.newSession": () => contextEditor.finish("newSession"),
      "context.cancel": () => contextEditor.cancel(),
      "review.apply": () => review.apply(),
      "review.cancel": () => review.cancel(),
      "review.click": () => review.showSelected(),
      "review.showAll": () => review.showAll(),
      "review.overwrite": (row?: ReviewRow) => review.overwrite(row),
    }),
  );
  server.start();
}

/** A failure is reported here, since VS Code's own report would turn its text into links. */
function registerCommands(
  log: vscode.LogOutputChannel,
  commands: Record<string, (...args: never[]) => unknown>,
): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`turnback.${name}`, async (...args: never[]) => {
      try {
        await command(...args);
      } catch (error) {
        if (error instanceof vscode.CancellationError) return;
        log.error(`${name}: ${explain(error)}`);
        void reportFailure(error);
      }
    }),
  );
}
