// A scripted model behind the Gemini API, on loopback. It keeps every request.

import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { ScriptedModel } from "./scripted.mjs";

export const SUMMARY = "<state_snapshot>The summary of the earlier work.</state_snapshot>";

/** What every reply reports. The prompt's tokens include the cached ones. */
export const USAGE = { prompt: 10_200, cached: 9000, output: 150 };

/**
 * A script answers for as long as the newest scripted prompt contains `prompt`.
 * A block is a string, `{thinking}` or `{tool, id, input}`. With `{promptTokens}` the reply
 * reports that size, and `{error}` refuses the request with that message.
 */
export class GeminiModel extends ScriptedModel {
  async serve(request, response) {
    if (request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    const method = request.url.match(/:(\w+)/)?.[1];
    if (method === "streamGenerateContent") {
      const step = this.#nextStep(body);
      const blocks = [typeof step === "function" ? await step() : step].flat();
      const message = blocks.find((block) => block.error)?.error;
      if (message) {
        const error = { code: 400, message, status: "INVALID_ARGUMENT" };
        response.writeHead(400, { "content-type": "application/json" });
        return response.end(JSON.stringify({ error }));
      }
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const chunk of chunks(blocks)) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
      return response.end();
    }
    // Summaries and other requests on the side are not streamed.
    const text = history(body).at(-1)?.text?.includes("<state_snapshot>") ? SUMMARY : "Done.";
    const answer = method === "countTokens" ? { totalTokens: 100 } : chunks([text])[0];
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  }

  #nextStep(body) {
    const prompt = history(body)
      .filter((block) => block.role === "user" && block.type === "text")
      .map((block) => this.prompts.findLast((prompt) => block.text.includes(prompt)))
      .findLast(Boolean);
    return this.takeStep(prompt, body);
  }
}

/**
 * A request's conversation as flat blocks, without the description of the folder that opens it.
 * Each has `role` and `type`: `text` with `text`, `call` with `id`, `tool` and `input`, `result`
 * with `id` and `response`, or `file` with `mimeType` and `data`.
 */
export function history(request) {
  return (request.contents ?? [])
    .flatMap(({ role, parts }) => parts.map((part) => ({ role, ...block(part) })))
    .filter(({ text }) => !text?.startsWith("<session_context>"));
}

function block({ functionCall: call, functionResponse: result, inlineData, text }) {
  if (call) return { type: "call", id: call.id, tool: call.name, input: call.args };
  if (result) return { type: "result", id: result.id, response: result.response };
  return inlineData ? { type: "file", ...inlineData } : { type: "text", text };
}

function chunks(blocks) {
  const prompt = blocks.find((block) => block.promptTokens)?.promptTokens ?? USAGE.prompt;
  const usageMetadata = {
    promptTokenCount: prompt,
    cachedContentTokenCount: Math.min(USAGE.cached, prompt),
    candidatesTokenCount: USAGE.output,
    totalTokenCount: prompt + USAGE.output,
  };
  return blocks
    .filter((block) => !block.promptTokens)
    .map((block, index, all) => {
      const content = { role: "model", parts: [part(block)] };
      if (index < all.length - 1) return { candidates: [{ content }] };
      return { candidates: [{ content, finishReason: "STOP" }], usageMetadata };
    });
}

function part(block) {
  if (block.thinking) return { text: block.thinking, thought: true };
  if (!block.tool) return { text: block };
  const functionCall = { id: block.id ?? randomUUID(), name: block.tool, args: block.input };
  return { functionCall, thoughtSignature: btoa(randomUUID()) };
}
