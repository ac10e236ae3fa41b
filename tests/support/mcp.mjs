// An MCP server on loopback with one tool, `lookup`.

import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "docs", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "lookup", description: "Looks it up", inputSchema: { type: "object" } }],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: "Found it." }] }),
};

/** Gives its `host`, with the port, and its `url`. Any other path is a page of text. */
export async function startMcpServer(sandbox) {
  const server = http.createServer(async (request, response) => {
    if (!request.url.startsWith("/mcp")) return response.end("A page.");
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const result = RESULTS[method]?.(params);
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  sandbox.defer(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}/mcp` };
}
