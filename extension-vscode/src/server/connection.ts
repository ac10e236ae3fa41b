// One `turnback lsp` process, from its start to the end of the handshake.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import { log } from "../messages";
import { type ClientOptions, PROTOCOL_VERSION } from "../protocol";

/** Disposing the result ends the process, and the end of the process disposes the result. */
export async function connect(program: string): Promise<MessageConnection> {
  const child = spawn(program, ["lsp"]);
  await once(child, "spawn");

  let lastWords = "";
  createInterface(child.stderr).on("line", (line) => {
    lastWords += ` ${line}`;
    log.warn(line);
  });
  const connection = createMessageConnection(child.stdout, child.stdin);
  connection.onDispose(() => child.kill());
  child.on("close", () => connection.dispose());
  connection.listen();

  const initializationOptions: ClientOptions = { protocolVersion: PROTOCOL_VERSION };
  try {
    await connection.sendRequest("initialize", {
      processId: process.pid,
      clientInfo: { name: "Turnback for VS Code" },
      capabilities: {},
      initializationOptions,
    });
    await connection.sendNotification("initialized", {});
    return connection;
  } catch (error) {
    connection.dispose();
    throw lastWords ? new Error(lastWords.trim(), { cause: error }) : error;
  }
}
