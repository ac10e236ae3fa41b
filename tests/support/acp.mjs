// An editor that speaks ACP to an agent, as Zed does, with the protocol's own client library.

import assert from "node:assert/strict";
import { Writable } from "node:stream";
import { tool } from "./tools.mjs";

const LIBRARY = "agents/node_modules/@agentclientprotocol/sdk/dist/v1/stable/acp.js";

/** Starts the agent. Whatever it asks permission for is allowed once. */
export async function acpEditor(sandbox, { argv: [program, ...args], env }) {
  const acp = await import(tool(LIBRARY));
  let output;
  let isOpen = true;
  const fromAgent = new ReadableStream({
    start: (controller) => (output = controller),
    cancel: () => (isOpen = false),
  });
  const onOutput = (text) => isOpen && output.enqueue(Buffer.from(text));
  const started = sandbox.start(program, args, { env, onOutput });
  const updates = [];
  const connection = acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params))
    .onRequest("session/request_permission", ({ params }) => {
      const { optionId } = params.options.find(({ kind }) => kind === "allow_once");
      return { outcome: { outcome: "selected", optionId } };
    })
    .connect(acp.ndJsonStream(Writable.toWeb(started.stdin), fromAgent));
  started.exited.then(() => connection.close(new Error(`The agent has exited: ${started.stderr}`)));
  const ask = (method, params) => connection.agent.request(method, params);
  await ask("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });

  const place = { cwd: sandbox.project.root, mcpServers: [] };
  return {
    /** What the agent has given the editor to show, oldest first. */
    updates,
    newSession: async () => (await ask("session/new", place)).sessionId,
    load: (sessionId) => ask("session/load", { sessionId, ...place }),
    async list() {
      const { sessions } = await ask("session/list", { cwd: place.cwd });
      return sessions.map(({ sessionId }) => sessionId);
    },
    async prompt(sessionId, text) {
      const answer = await ask("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      assert.equal(answer.stopReason, "end_turn");
    },
  };
}
