// The server as the rest of the extension sees it: typed requests over a connection that comes
// back by itself. Nothing is started in an untrusted workspace.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { type MessageConnection, ProgressType } from "vscode-jsonrpc/node";
import { program } from "../installation";
import { log } from "../messages";
import type { Changed, Methods } from "../protocol";
import { connect } from "./connection";
import { explain } from "./failure";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
const MEND = "If this lasts, check the setting turnback.serverPath or install the extension again.";

/** The value of LSP's `$/progress`. */
interface WorkDone {
  title?: string;
  cancellable?: boolean;
  message?: string;
  percentage?: number;
}

export interface RequestOptions {
  cancellation?: vscode.CancellationToken;
  /** Asks the server to stop. The answer still comes, and says how the work has ended. */
  stop?: vscode.CancellationToken;
  onProgress?: (work: WorkDone) => void;
}

class Server implements vscode.Disposable {
  private readonly connected = new vscode.EventEmitter<void>();
  private readonly disconnected = new vscode.EventEmitter<string>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly statusChanged = new vscode.EventEmitter<void>();
  /** A new connection knows nothing of the last one: open folders and documents again. */
  readonly onDidConnect = this.connected.event;
  /** Carries the reason. */
  readonly onDidDisconnect = this.disconnected.event;
  /** Something was recorded in one of the open folders. */
  readonly onDidChange = this.changed.event;
  /** The agents' settings have changed, and the hooks may have. */
  readonly onDidChangeStatus = this.statusChanged.event;

  /**
   * Sent with every request. In a remote window the extension runs on another machine than the
   * person. A web page runs on theirs, so its word replaces this machine's.
   */
  timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

  private connecting?: Promise<MessageConnection>;
  private connection?: MessageConnection;
  private retry?: NodeJS.Timeout;
  private retryMs = FIRST_RETRY_MS;
  private disposed = false;

  /** Connects now, unless there is a connection. A failure goes to `onDidDisconnect`. */
  start(): void {
    this.ready().catch(() => undefined);
  }

  async request<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
    { cancellation, stop, onProgress }: RequestOptions = {},
  ): Promise<Methods[M]["result"]> {
    const connection = await this.ready();
    const workDoneToken = onProgress && randomUUID();
    const listener =
      workDoneToken &&
      connection.onProgress(new ProgressType(), workDoneToken, (work) =>
        onProgress(work as WorkDone),
      );
    const stopper = stop?.onCancellationRequested(() =>
      this.notify("window/workDoneProgress/cancel", { token: workDoneToken }),
    );
    const message = { ...params, timeZone: this.timeZone, workDoneToken };
    log.debug(method);
    try {
      return await (cancellation
        ? connection.sendRequest(method, message, cancellation)
        : connection.sendRequest(method, message));
    } catch (error) {
      if (connection === this.connection) throw error;
      const lost = "The connection to Turnback was lost. Look at the timeline before trying again.";
      throw new Error(lost, { cause: error });
    } finally {
      listener?.dispose();
      stopper?.dispose();
    }
  }

  /** Dropped while there is no connection. */
  notify(method: string, params: object): void {
    this.connection?.sendNotification(method, params).catch((error: unknown) => {
      log.warn(`${method}: ${explain(error)}`);
    });
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.retry);
    this.connection?.dispose();
  }

  private async ready(): Promise<MessageConnection> {
    if (!vscode.workspace.isTrusted)
      throw new Error("Turnback stays off until you trust this workspace.");
    this.connecting ??= this.open();
    return this.connecting;
  }

  private async open(): Promise<MessageConnection> {
    clearTimeout(this.retry);
    const path = program();
    const connection = await connect(path).catch((error: unknown) => {
      this.lose(`Could not start Turnback. ${explain(error)} ${MEND}`);
      throw error;
    });
    const since = Date.now();
    connection.onNotification("turnback/changed", ({ folder }: Changed) => {
      log.trace(`Changed: ${folder}`);
      this.changed.fire();
    });
    connection.onNotification("turnback/statusChanged", () => this.statusChanged.fire());
    connection.onDispose(() => {
      // A server that dies soon after every start keeps the longer waits.
      if (Date.now() - since > LAST_RETRY_MS) this.retryMs = FIRST_RETRY_MS;
      this.lose("The connection to Turnback was lost.");
    });
    this.connection = connection;
    log.info(`Connected to ${path}`);
    if (this.disposed) connection.dispose();
    else this.connected.fire();
    return connection;
  }

  private lose(reason: string): void {
    this.connection = this.connecting = undefined;
    if (this.disposed) return;
    log.warn(reason);
    this.disconnected.fire(reason);
    this.retry = setTimeout(() => this.start(), this.retryMs);
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
  }
}

export const server = new Server();
