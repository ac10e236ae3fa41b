// A scripted model behind OpenAI's Responses API, on loopback. It keeps every request.

import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { ScriptedModel } from "./scripted.mjs";

export const SUMMARY = "The summary of the earlier work.";
const COMPACTION = "CONTEXT CHECKPOINT COMPACTION";

/** What every reply reports. The input includes the cached tokens. */
export const USAGE = { input: 10_200, cached: 9000, output: 150 };

/**
 * A script answers for as long as `prompt` opens the newest scripted prompt.
 * A block is a string, `{thinking}` or `{tool, namespace, id, input}`, where text as the input
 * makes a custom tool's call. `{error}` refuses the request with that message.
 */
export class OpenAiResponsesModel extends ScriptedModel {
  /** The step that answers every request for a summary. */
  summary = SUMMARY;
  basePath = "/v1";

  async serve(request, response) {
    if (request.method !== "POST" || request.url !== "/v1/responses") {
      return response.writeHead(404).end();
    }
    const step = this.#nextStep(await json(request));
    const blocks = [typeof step === "function" ? await step() : step].flat();
    const message = blocks.find((block) => block.error)?.error;
    if (message) {
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ error: { type: "invalid_request_error", message } }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of events(blocks)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  #nextStep(body) {
    const texts = body.input
      .filter(({ role, type }) => role === "user" || type === "agent_message")
      .flatMap(({ content }) => content.map((part) => part.text ?? part.encrypted_content ?? ""));
    if (texts.at(-1)?.includes(COMPACTION)) return this.summary;
    const openings = texts.map((text) => text.split("\n")[0]);
    const prompt = openings.findLast((text) => this.prompts.includes(text));
    // Instructions get an id that is made from the session's.
    for (const item of body.input) if (item.role === "developer") delete item.id;
    return this.takeStep(prompt, body);
  }
}

/** All the text of a message in a request's input. */
export function textOf({ content }) {
  return (content ?? []).map(({ text }) => text).join("");
}

function* events(blocks) {
  const id = fresh("resp");
  yield { type: "response.created", response: { id } };
  for (const [output_index, block] of blocks.entries()) {
    yield { type: "response.output_item.done", output_index, item: item(block) };
  }
  const usage = {
    input_tokens: USAGE.input,
    input_tokens_details: { cached_tokens: USAGE.cached },
    output_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  };
  yield { type: "response.completed", response: { id, usage } };
}

function item(block) {
  if (block.tool) {
    const { tool: name, namespace, input, id: call_id = fresh("call") } = block;
    const call = { name, namespace, call_id };
    return typeof input === "string"
      ? { type: "custom_tool_call", id: fresh("ctc"), ...call, input }
      : { type: "function_call", id: fresh("fc"), ...call, arguments: JSON.stringify(input) };
  }
  if (block.thinking) {
    const summary = [{ type: "summary_text", text: block.thinking }];
    return { type: "reasoning", id: fresh("rs"), summary, encrypted_content: fresh("sealed") };
  }
  const content = [{ type: "output_text", text: block }];
  return { type: "message", id: fresh("msg"), role: "assistant", content };
}

function fresh(prefix) {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}
