// Written by Turnback. A launch loads this plugin to send a first prompt, or to compact.

import { basename } from "node:path";
import { pathToFileURL } from "node:url";

const COMMAND = "turnback-compact";

export const TurnbackStart = async ({ client }) => {
  const start = JSON.parse(process.env.TURNBACK_OPENCODE_START ?? "{}");
  // Neither a reload nor an OpenCode that the agent starts may send the prompt again.
  if (start.session) delete process.env.TURNBACK_OPENCODE_START;

  async function defaultModel() {
    const [providerID, ...name] = (await client.config.get()).data.model?.split("/") ?? [];
    if (providerID) return { providerID, modelID: name.join("/") };
    const [first] = Object.entries((await client.config.providers()).data.default);
    return first && { providerID: first[0], modelID: first[1] };
  }

  async function prompt() {
    const path = { id: start.session };
    const { data: messages } = await client.session.messages({ path, throwOnError: true });
    const last = messages.findLast(({ info }) => info.role === "user")?.info;
    const model = last?.model.providerID === "turnback" ? await defaultModel() : undefined;
    // OpenCode reads a file of this type with its own tool, which also takes images.
    const parts = start.files.map((file) => {
      const url = pathToFileURL(file).href;
      return { type: "file", mime: "text/plain", filename: basename(file), url };
    });
    if (start.prompt) parts.unshift({ type: "text", text: start.prompt });
    const body = { agent: last?.agent, model, parts };
    await client.session.promptAsync({ path, body, throwOnError: true });
  }

  function complain(error) {
    const message = `Turnback could not send the prompt: ${error?.message ?? JSON.stringify(error)}`;
    return client.tui.showToast({ body: { message, variant: "error" } }).catch(() => {});
  }

  // OpenCode answers no request until its plugins have loaded, so this must not be awaited.
  if (start.session) prompt().catch(complain);
  if (!start.compact) return {};
  return {
    config(config) {
      config.command = { ...config.command, [COMMAND]: { template: "Compact", subtask: false } };
    },
    // A message with this part is what OpenCode's own /compact writes.
    "command.execute.before"({ command }, { parts }) {
      if (command === COMMAND) parts.splice(0, parts.length, { type: "compaction", auto: false });
    },
  };
};
