// Puts the parts together. The server decides; the extension draws and forwards.

import { delimiter, dirname } from "node:path";
import * as vscode from "vscode";
import { FileHistory } from "./blame/file-history";
import { LineBlame } from "./blame/line";
import { Meter } from "./context/meter";
import { ChecklistView, type Entry } from "./dialogs/checklist";
import { Dialogs } from "./dialogs/dialogs";
import { fileDecorations } from "./file-items";
import { historyCommands } from "./history/commands";
import { EventActions } from "./history/event-actions";
import { EventTab } from "./history/event-tab";
import { HistoryView } from "./history/view";
import { laneCommands } from "./lanes/commands";
import { showSelectedStep, showSteps } from "./lanes/steps";
import { showLanes } from "./lanes/view";
import { reportFailure } from "./messages";
import { RecordingState } from "./recording/state";
import { showStatusBar } from "./recording/status-bar";
import { showStatusViews } from "./recording/status-view";
import { syncDocuments } from "./server/documents";
import { explain } from "./server/failure";
import { openFolders, pickFolder } from "./server/folders";
import { Server } from "./server/server";
import { Details } from "./tabs/details";
import { provideVersions } from "./tabs/diffs";
import { Terminals } from "./tabs/terminals";
import { timelineCommands } from "./timeline/commands";
import { rowDecorations } from "./timeline/decorations";
import { TimelineTree } from "./timeline/tree";

/** Rows say how long ago something happened, so they age even when nothing is recorded. */
const AGEING_MS = 60_000;

/** Each has a command of its name, and acts on a whole folder. */
const FOLDER_FLOWS = ["createCheckpoint", "createLane", "undoCommit", "verify", "freeSpace"];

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
  const review = new ChecklistView(server, "turnback.review", "turnback.reviewing");
  const editor = new ChecklistView(server, "turnback.context", "turnback.editing");
  const meter = new Meter(state, terminals);
  const dialogs = new Dialogs(server, terminals, { files: review, context: editor }, () =>
    reload(),
  );
  const lanes = showLanes(server);
  const steps = showSteps(server);
  const eventActions = new EventActions(server, dialogs, tree);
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
  const inFolder =
    (flow: string, findFolder = pickFolder) =>
    async () =>
      dialogs.run({ folder: await findFolder(), flow });
  const ageing = setInterval(reloadViews, AGEING_MS);

  context.subscriptions.push(
    ...[server, state, details, terminals, review, editor, meter, ...views, log],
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
      ...timelineCommands(tree, dialogs, details, meter),
      ...laneCommands(lanes, dialogs),
      ...historyCommands(server, history, eventActions, dialogs),
      ...fileHistory.commands,
      ...blame.commands,
      refresh: reload,
      showTimeline: () => vscode.commands.executeCommand("turnback.timeline.focus"),
      showLog: () => log.show(),
      startRecording: inFolder("startRecording", () => state.folderToSetUp()),
      stopRecording: inFolder("stopRecording", () => state.folderToSetUp()),
      ...Object.fromEntries(FOLDER_FLOWS.map((flow) => [flow, inFolder(flow)])),
      "meter.click": () => meter.offerActions(),
      "steps.click": () => showSelectedStep(dialogs, steps),
      "context.apply": () => editor.press(0),
      "context.newSession": () => editor.press(1),
      "context.cancel": () => editor.cancel(),
      "review.apply": () => review.press(0),
      "review.cancel": () => review.cancel(),
      "review.click": () => review.showSelected(),
      "review.showAll": () => review.showAll(),
      "review.overwrite": (entry?: Entry) => review.overwrite(entry),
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
