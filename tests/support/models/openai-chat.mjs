// A scripted model behind OpenAI's Chat Completions API, on loopback. It keeps every request.

import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { ScriptedModel } from "./scripted.mjs";

export const SUMMARY = "The summary of the earlier work.";

/** What every reply reports. The prompt's tokens include the cached ones. */
export const USAGE = { prompt: 10_200, cached: 9000, completion: 150 };

/** What agents are told that a million tokens of output cost, in dollars. Input is free. */
export const OUTPUT_PRICE = 10_000;

/**
 * A script answers for as long as `prompt` is the newest scripted prompt.
 * A block is a string, `{thinking}` or `{tool, id, input}`. With `{promptTokens}` the reply
 * reports that size, and `{error}` refuses the request with that message.
 */
export class OpenAiChatModel extends ScriptedModel {
  /** The step that answers every request for a summary. */
  summary = SUMMARY;
  basePath = "/v1";
  #asksForSummary;
  #asTyped;

  /**
   * `asksForSummary(request)` tells the agent's compaction from its other requests.
   * `asTyped(text)` takes off what the agent has put around a prompt.
   */
  constructor({ asksForSummary = () => false, asTyped = (text) => text } = {}) {
    super();
    this.#asTyped = asTyped;
    this.#asksForSummary = asksForSummary;
  }

  async serve(request, response) {
    if (request.method !== "POST" || request.url !== "/v1/chat/completions") {
      return response.writeHead(404).end();
    }
    const body = await json(request);
    const step = this.#nextStep(body);
    const blocks = [typeof step === "function" ? await step() : step].flat();
    const message = blocks.find((block) => block.error)?.error;
    if (message) {
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ error: { type: "invalid_request_error", message } }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    const head = { id: fresh("chatcmpl"), object: "chat.completion.chunk", model: body.model };
    for (const chunk of chunks(blocks)) {
      response.write(`data: ${JSON.stringify({ ...head, ...chunk })}\n\n`);
    }
    response.end("data: [DONE]\n\n");
  }

  #nextStep(body) {
    if (this.#asksForSummary(body)) return this.summary;
    // Titles and other requests on the side come without tools.
    if (!body.tools?.length) return "Done.";
    const prompt = history(body)
      .filter((block) => block.role === "user" && block.type === "text")
      .map((block) => this.#asTyped(block.text).trim())
      .findLast((text) => this.prompts.includes(text));
    return this.takeStep(prompt, body);
  }
}

/**
 * A request's conversation as flat blocks, without the system prompt. Each has `role` and `type`:
 * `text` and `thinking` with `text`, `call` with `id`, `tool` and `input`, `result` with `id` and
 * `text`, or another part as it was sent, such as `image_url`.
 */
export function history(request) {
  return request.messages.flatMap(({ role, content, ...message }) => {
    if (role === "system" || role === "developer") return [];
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
    if (role === "tool") {
      const text = parts.map((part) => part.text).join("\n");
      return [{ role, type: "result", id: message.tool_call_id, text }];
    }
    const calls = (message.tool_calls ?? []).map(({ id, function: call }) => {
      return { type: "call", id, tool: call.name, input: JSON.parse(call.arguments) };
    });
    return [{ type: "thinking", text: message.reasoning_content ?? "" }, ...parts, ...calls]
      .filter(({ text }) => text !== "")
      .map((block) => ({ role, ...block }));
  });
}

function* chunks(blocks) {
  const choice = (delta, finish_reason = null) => ({
    choices: [{ index: 0, delta, finish_reason }],
  });
  yield choice({ role: "assistant" });
  let index = 0;
  for (const block of blocks) {
    if (typeof block === "string") yield choice({ content: block });
    if (block.thinking) yield choice({ reasoning_content: block.thinking });
    if (block.tool) {
      const call = { name: block.tool, arguments: JSON.stringify(block.input) };
      const id = block.id ?? fresh("call");
      yield choice({ tool_calls: [{ index: index++, id, type: "function", function: call }] });
    }
  }
  yield choice({}, index ? "tool_calls" : "stop");
  const prompt = blocks.find((block) => block.promptTokens)?.promptTokens ?? USAGE.prompt;
  const usage = {
    prompt_tokens: prompt,
    completion_tokens: USAGE.completion,
    total_tokens: prompt + USAGE.completion,
    prompt_tokens_details: { cached_tokens: Math.min(USAGE.cached, prompt) },
  };
  yield { choices: [], usage };
}

function fresh(prefix) {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}
