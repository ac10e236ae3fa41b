// Whether Turnback is recording: what `turnback status` would print, kept current.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import type { Status } from "../protocol";
import { explain } from "../server/failure";
import { workspaceFolders } from "../server/folders";
import { server } from "../server/server";
import { subscriptions } from "../subscriptions";
import { listSessions } from "../timeline/lists";
import type { SessionNode } from "../timeline/nodes";

const ACTIVITY_REST_MS = 500;
/** The status costs far more than a list: the server asks each agent for its version. */
const STATUS_REST_MS = 15_000;

export interface FolderState {
  folder: string;
  name: string;
  status: Status;
}

class RecordingState {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChange = this.changed.event;
  private readonly sessionsChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeSessions = this.sessionsChanged.event;

  /** Answers can overtake each other. These number the requests, and the newest answered. */
  private readonly statusReads = { asked: 0, shown: 0 };
  private readonly activityReads = { asked: 0, shown: 0 };

  folders: FolderState[] = [];
  /** The most recently active ones, newest first. */
  sessions: SessionNode[] = [];
  /** An agent is in the middle of a run. */
  active = false;
  /** Why the state is unknown. */
  failure?: string;

  constructor() {
    const reloadStatus = coalesce(STATUS_REST_MS, () => this.readStatus());
    subscriptions.push(
      server.onDidChange(coalesce(ACTIVITY_REST_MS, () => this.readActivity())),
      server.onDidChange(reloadStatus),
      server.onDidChangeStatus(() => void this.readStatus()),
      server.onDidDisconnect((reason) => this.set([], reason)),
      // An agent may have been installed or trusted meanwhile.
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused && this.failure === undefined) reloadStatus();
      }),
    );
  }

  /** Agents are set up for the user, but a folder's own settings can switch their hooks off. */
  get leastRecorded(): FolderState | undefined {
    return this.folders.find(({ status }) => !status.recording) ?? this.folders[0];
  }

  /** The one to name when starting or stopping the recording. */
  async folderToSetUp(): Promise<string> {
    await this.read();
    if (!this.leastRecorded) throw new Error(this.failure ?? "Open a trusted folder first.");
    return this.leastRecorded.folder;
  }

  async read(): Promise<void> {
    await Promise.all([this.readStatus(), this.readActivity()]);
  }

  private async readStatus(): Promise<void> {
    if (!vscode.workspace.isTrusted) return;
    const number = ++this.statusReads.asked;
    const folders = workspaceFolders().map(async ({ name, path: folder }) => {
      return { folder, name, status: await server.request("turnback/status", { folder }) };
    });
    try {
      const answers = await Promise.all(folders);
      if (isNewest(this.statusReads, number)) this.set(answers);
    } catch (error) {
      if (isNewest(this.statusReads, number)) this.set([], explain(error));
    }
  }

  private async readActivity(): Promise<void> {
    // Sessions come most recently active first. A list that fails is reported by the timeline.
    const page = { offset: 0, limit: 10 };
    const number = ++this.activityReads.asked;
    const lists = await Promise.allSettled(
      workspaceFolders().map(({ path }) => listSessions(path, page)),
    );
    if (!isNewest(this.activityReads, number)) return;
    this.sessions = lists
      .flatMap((list) => (list.status === "fulfilled" ? list.value.items : []))
      .sort((one, other) => Date.parse(other.session.updated) - Date.parse(one.session.updated));
    this.sessionsChanged.fire();
    const active = this.sessions.some(({ session }) => session.active);
    if (active === this.active) return;
    this.active = active;
    this.changed.fire(undefined);
  }

  private set(folders: FolderState[], failure?: string): void {
    if (isDeepStrictEqual([folders, failure], [this.folders, this.failure])) return;
    this.folders = folders;
    this.failure = failure;
    this.changed.fire(undefined);
  }
}

export const state = new RecordingState();

/** Notes that request `number` is answered, and says whether no later one was before it. */
function isNewest(reads: { shown: number }, number: number): boolean {
  reads.shown = Math.max(reads.shown, number);
  return reads.shown === number;
}
