// VS Code's own chat, signed out and on a scripted model, used through its panel.

import { history, OpenAiChatModel } from "./models/openai-chat.mjs";

const asTyped = (text) => /<userRequest>\n(.*)\n<\/userRequest>/s.exec(text)?.[1] ?? text;

export function startChatModel(sandbox) {
  return OpenAiChatModel.start(sandbox, { asTyped });
}

/** A request's conversation, without the description of the workspace that comes first. */
export function conversation(request) {
  const isPreface = ({ text }) => text?.startsWith("<environment_info>");
  return history(request).filter((block) => !isPreface(block));
}

/** The same in a few words for each block. */
export function outline(request) {
  return conversation(request).map(({ type, id, text }) =>
    id ? `${type} ${id}` : asTyped(text).trim(),
  );
}

export class Chat {
  #editor;
  #project;

  constructor(editor, project) {
    this.#editor = editor;
    this.#project = project;
    this.panel = editor.page.locator(".part.auxiliarybar .interactive-session");
    this.input = this.panel.locator(".interactive-input-editor .native-edit-context");
  }

  /** Looking at the list of models is what switches the chat on for someone without an account. */
  async open() {
    await this.#editor.command("Chat: Manage Language Models");
    await this.#editor.page.locator(".models-widget").getByText("Scripted").first().waitFor();
    await this.#editor.keys(
      this.#editor.page.locator(".models-widget .native-edit-context"),
      "Escape",
    );
    await this.#editor.command("Chat: Open Chat (Agent)");
    await this.panel.getByText("Scripted").first().waitFor();
  }

  says(text) {
    return this.panel.locator(".interactive-item-container", { hasText: text });
  }

  send(prompt) {
    return this.#editor.keys(this.input, ...prompt, "Enter");
  }

  /** Lets the command run that the chat is asking about. */
  allow() {
    return this.#editor.click(this.panel.getByRole("button", { name: /^Allow/ }).first());
  }

  // The model's calls

  create(id, name, content) {
    return { tool: "create_file", id, input: { filePath: this.#project.path(name), content } };
  }

  replace(id, name, oldString, newString) {
    const input = { filePath: this.#project.path(name), oldString, newString };
    return { tool: "replace_string_in_file", id, input };
  }

  shell(id, command) {
    const input = { command, explanation: command, goal: command, mode: "sync" };
    return { tool: "run_in_terminal", id, input };
  }

  subagent(id, prompt) {
    return { tool: "runSubagent", id, input: { prompt, description: prompt } };
  }
}
