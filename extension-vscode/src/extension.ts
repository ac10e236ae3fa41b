// Puts the parts together. The server decides; the extension draws and forwards.
//
// A part that others use, such as `server` or `timeline`, exists once and is exported by its file.

import { delimiter, dirname } from "node:path";
import * as vscode from "vscode";
import { FileHistory } from "./blame/file-history";
import { LineBlame } from "./blame/line";
import { offerContextActions, showMeter } from "./context/meter";
import { checklistCommands } from "./dialogs/checklist";
import { noteStorage } from "./dialogs/commands";
import { runFlow } from "./dialogs/dialogs";
import { fileDecorations } from "./file-items";
import { historyCommands } from "./history/commands";
import { eventTab } from "./history/event-tab";
import { history } from "./history/view";
import { program } from "./installation";
import { laneCommands } from "./lanes/commands";
import { showSelectedStep, stepList } from "./lanes/steps";
import { laneList } from "./lanes/view";
import { log, reportFailure } from "./messages";
import { state } from "./recording/state";
import { showStatusBar } from "./recording/status-bar";
import { showStatusViews } from "./recording/status-view";
import { showUndoButton } from "./recording/undo-button";
import { reviewCommands } from "./review/commands";
import { changeList } from "./review/list";
import { Marks } from "./review/marks";
import { syncDocuments } from "./server/documents";
import { explain } from "./server/failure";
import { importSessions, openFolders, pickFolder, workspaceFolders } from "./server/folders";
import { server } from "./server/server";
import { subscriptions } from "./subscriptions";
import { provideDetails } from "./tabs/details";
import { provideVersions } from "./tabs/diffs";
import { linkCheckpoints } from "./tabs/terminal-links";
import { timelineCommands } from "./timeline/commands";
import { rowDecorations } from "./timeline/decorations";
import { timeline } from "./timeline/tree";

/** Rows say how long ago something happened, so they age even when nothing is recorded. */
const AGEING_MS = 60_000;

/** Each has a command of its name, and acts on a whole folder. */
const FOLDER_FLOWS = [
  ...["undoLastRun", "goBackToTime", "keepAll"],
  ...["createCheckpoint", "createLane", "undoCommit", "verify", "freeSpace", "forgetText"],
];

export function activate(context: vscode.ExtensionContext): void {
  // Last on the PATH of terminals, so a `turnback` that the person installed comes first.
  context.environmentVariableCollection.description = "Adds the turnback command";
  context.environmentVariableCollection.append("PATH", delimiter + dirname(program()));

  noteStorage(context);

  const fileHistory = new FileHistory();
  const blame = new LineBlame();
  const marks = new Marks();
  const lists = [timeline, changeList, laneList, stepList, history, fileHistory];
  const views = [marks, ...lists, eventTab, blame];
  const reloadViews = (): void => views.forEach((view) => view.reload());
  const reload = (): void => {
    reloadViews();
    void state.read();
  };
  const inFolder =
    (flow: string, findFolder = pickFolder) =>
    async () =>
      runFlow({ folder: await findFolder(), flow });
  const ageing = setInterval(reloadViews, AGEING_MS);

  context.subscriptions.push(
    ...[server, ...subscriptions, log],
    { dispose: () => clearInterval(ageing) },
    server.onDidChange(reloadViews),
    syncDocuments(),
    openFolders(reload),
    provideVersions(),
    provideDetails(),
    linkCheckpoints(),
    showMeter(),
    showStatusBar(),
    showUndoButton(),
    showStatusViews(),
    vscode.window.registerFileDecorationProvider(rowDecorations),
    vscode.window.registerFileDecorationProvider(fileDecorations),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.start()),
    ...registerCommands({
      ...timelineCommands,
      ...laneCommands,
      ...historyCommands,
      ...checklistCommands,
      ...fileHistory.commands,
      ...blame.commands,
      ...reviewCommands(marks),
      completeMerge: () => vscode.commands.executeCommand("mergeEditor.acceptMerge"),
      reload,
      refresh: async () => {
        reload();
        await Promise.all(workspaceFolders().map(({ path }) => importSessions(path)));
      },
      showLog: () => log.show(),
      startRecording: inFolder("startRecording", () => state.folderToSetUp()),
      stopRecording: inFolder("stopRecording", () => state.folderToSetUp()),
      ...Object.fromEntries(FOLDER_FLOWS.map((flow) => [flow, inFolder(flow)])),
      "meter.click": offerContextActions,
      "steps.click": showSelectedStep,
    }),
  );
  server.start();
}

/** A failure is reported here, since VS Code's own report would turn its text into links. */
function registerCommands(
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
