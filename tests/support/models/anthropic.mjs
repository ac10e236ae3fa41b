// A scripted model behind Anthropic's Messages API, on loopback. It keeps every request.

import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { ScriptedModel } from "./scripted.mjs";

export const SUMMARY = "The summary of the earlier work.";
const COMPACTION = "create a detailed summary of the conversation";

/**
 * A script answers for as long as `prompt` is the newest scripted prompt.
 * A block is a string, `{thinking}` or `{tool, id, input}`. With `{promptTokens}` the reply
 * reports that size, and `{error}` refuses the request with that message.
 */
export class AnthropicModel extends ScriptedModel {
  /** The step that answers every request for a summary. */
  summary = `<summary>${SUMMARY}</summary>`;

  async serve(request, response) {
    if (request.method !== "POST" || request.url.split("?")[0] !== "/v1/messages") {
      return response.writeHead(404).end();
    }
    const body = await json(request);
    const blocks = [await this.#nextStep(body)].flat();
    const message = blocks.find((block) => block.error)?.error;
    if (message) {
      const error = { type: "invalid_request_error", message };
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream", "request-id": fresh("req") });
    for (const event of events(blocks, body.model)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  #nextStep(body) {
    const texts = history(body)
      .filter((block) => block.role === "user" && block.type === "text")
      // Copilot CLI puts the time before a prompt, and reminders after it.
      .map((block) => block.text.replace(/<(current_datetime|(system_)?reminder)>[^]*?<\/\1>/g, ""))
      .map((text) => text.trim());
    if (texts.at(-1)?.includes(COMPACTION)) return this.summary;
    // Titles and other requests on the side come without tools.
    if (!body.tools?.length) return "Done.";
    const prompt = texts.findLast((text) => this.prompts.includes(text));
    const step = this.takeStep(prompt, body);
    return typeof step === "function" ? step() : step;
  }
}

/** The content blocks of a request, each with its role, without the cache markers that move. */
export function history(request) {
  return request.messages.flatMap(({ role, content }) =>
    (typeof content === "string" ? [{ type: "text", text: content }] : content).map((block) => {
      const copy = { role, ...block };
      delete copy.cache_control;
      return copy;
    }),
  );
}

function* events(step, model) {
  const blocks = step.filter((block) => !block.promptTokens);
  const input_tokens = (step.find((block) => block.promptTokens)?.promptTokens ?? 10_200) - 9000;
  const usage = { input_tokens, cache_read_input_tokens: 9000, output_tokens: 1 };
  const message = { id: fresh("msg"), type: "message", role: "assistant", model, content: [] };
  yield { type: "message_start", message: { ...message, stop_reason: null, usage } };
  for (const [index, block] of blocks.entries()) {
    const [start, ...deltas] = parts(block);
    yield { type: "content_block_start", index, content_block: start };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  const stop_reason = blocks.some((block) => block.tool) ? "tool_use" : "end_turn";
  yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 150 } };
  yield { type: "message_stop" };
}

function parts(block) {
  if (block.tool) {
    return [
      { type: "tool_use", id: block.id ?? fresh("toolu"), name: block.tool, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
    ];
  }
  if (block.thinking) {
    return [
      { type: "thinking", thinking: "", signature: "" },
      { type: "thinking_delta", thinking: block.thinking },
      { type: "signature_delta", signature: fresh("signature") },
    ];
  }
  return [
    { type: "text", text: "" },
    { type: "text_delta", text: block },
  ];
}

function fresh(prefix) {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}
