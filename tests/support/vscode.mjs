// Real VS Code (code-server in headless Chromium) with the packaged extension, driven as a person
// would. Class names are not an API, which is why tests/run pins the version.
//
// A busy VS Code drops gestures, so every method here makes sure of its own. ESLint keeps tests
// from using the mouse or the keyboard in any other way.

import fs from "node:fs";
import path from "node:path";
import { arrives, BRIEFLY, POINTING, retry } from "./gestures.mjs";
import { TOOLS, tool } from "./tools.mjs";
import { PATIENCE_MS, until } from "./until.mjs";

const SIDE_BAR_EDGE = 560;
const MID_CHORD = "Waiting for second key of chord";

/** Where code-server keeps its data unless told otherwise, and so where set-up finds it. */
export const CHAT_DATA = "home/.local/share/code-server";

const SETTINGS = {
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "update.mode": "none",
  "window.commandCenter": false,
  "window.title": "${rootName}",
  "workbench.colorTheme": process.env.VSCODE_THEME ?? "Dark Modern",
  "workbench.enableExperiments": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.tree.enableStickyScroll": false,
};

/**
 * Opens the sandbox's project, another `folder` or a `.code-workspace` file, and then the Turnback
 * view. `extensions` has the files of other extensions, each in a folder of its own. With `chatModel`,
 * it is a newer VS Code whose own chat talks to that model, and whose data is in its usual place.
 */
export async function openVsCode(
  sandbox,
  {
    folder = sandbox.project.root,
    workspace,
    extensions = {},
    askForTrust = false,
    machineSettings = {},
    timeZone,
    chatModel,
  } = {},
) {
  const dataFolder = chatModel ? CHAT_DATA : "vscode";
  const data = sandbox.folder(dataFolder);
  data.write({
    "User/settings.json": JSON.stringify({ ...SETTINGS, "chat.disableAIFeatures": !chatModel }),
    "Machine/settings.json": JSON.stringify(machineSettings),
  });
  if (chatModel)
    data.write({ "User/chatLanguageModels.json": JSON.stringify(offering(chatModel)) });
  sandbox.folder(`${dataFolder}/extensions`).write(extensions);
  const installed = chatModel ? "code-server-with-chat" : "code-server";
  // It runs on the first `node` on PATH, and needs the one that came with it.
  sandbox.addProgram("node", tool(`${installed}/bin/node`));
  const program = tool(`${installed}/bin/code-server`);
  const folders = ["--user-data-dir", data.root, "--extensions-dir", data.path("extensions")];
  const env = { EXTENSIONS_GALLERY: "{}" };
  const install = [...folders, "--install-extension", tool("turnback.vsix")];
  const [browser] = await Promise.all([sandbox.browser(), sandbox.run(program, install, { env })]);

  const off = ["telemetry", "update-check", "getting-started-override", "proxy"];
  if (!askForTrust) off.push("workspace-trust");
  const listen = ["--auth", "none", "--bind-addr", "127.0.0.1:0"];
  const flags = [...folders, ...listen, ...off.map((feature) => `--disable-${feature}`)];
  const server = sandbox.start(program, flags, { env });
  const [, url] = await until("code-server", () => /listening on (http:\S+)/.exec(server.stdout));

  const page = await browser.newPage({
    viewport: { width: 1360, height: 820 },
    locale: "en-US",
    timezoneId: timeZone,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  page.setDefaultTimeout(PATIENCE_MS);
  const editor = new VsCode(sandbox, page, async () => {
    await page.close();
    await sandbox.kill([server.pid]);
    await sandbox.run(program, [...folders, "--uninstall-extension", "turnback.turnback"], { env });
    // VS Code would do this at its next start.
    fs.rmSync(data.path("extensions"), { recursive: true });
  });
  sandbox.defer(() => page.isClosed() || editor.saveScreenshot(`end ${sandbox.name}`));
  const query = new URLSearchParams(workspace ? { workspace } : { folder });
  await page.goto(`${url}?${query}`);
  await page.evaluate(keepNotifications);
  if (askForTrust) await editor.answer(/^No, I don't trust/);
  await editor.prepare();
  return editor;
}

function offering({ url }) {
  const model = {
    id: "scripted",
    name: "Scripted",
    url: `${url}/chat/completions`,
    toolCalling: true,
    vision: false,
    maxInputTokens: 200_000,
    maxOutputTokens: 8000,
    editTools: ["find-replace"],
  };
  return [{ name: "Test", vendor: "customendpoint", apiType: "chat-completions", models: [model] }];
}

class VsCode {
  #sandbox;
  #lastChoice;
  #failedStep;

  constructor(sandbox, page, uninstall) {
    this.#sandbox = sandbox;
    this.page = page;
    /** Closes the editor, and removes the extension with its files. */
    this.uninstall = uninstall;
    this.dialog = page.locator(".monaco-dialog-box");
    this.statusBar = page.locator(".statusbar");
    this.sideBar = page.locator(".part.sidebar");
    this.quickInput = page.locator(".quick-input-widget:visible");
    this.hover = page.locator(".monaco-hover:visible");
    /** What takes the keys in the text editor, and in the terminal tab, that is showing. */
    this.text = page.locator(".part.editor .monaco-editor:visible .native-edit-context");
    this.terminalInput = page.locator(".terminal-editor .xterm:visible .xterm-helper-textarea");
  }

  /** A subtest of `t`. Each builds on the one before, so after a failure the rest are skipped. */
  step(t, name, body) {
    const skip = this.#failedStep && `“${this.#failedStep}” failed`;
    return t.test(name, { skip }, async () => {
      this.#failedStep = name;
      await this.clearNotifications();
      await body();
      this.#failedStep = undefined;
    });
  }

  // Things on the screen

  /** The section of the side bar with this title. */
  view(title) {
    const header = this.page.locator(".pane-header .title", { hasText: title });
    return this.sideBar.locator(".pane").filter({ has: header });
  }

  /** A row, by what a screen reader says for it. */
  row(name, view = "Timeline") {
    return this.view(view).getByRole("treeitem", { name });
  }

  /** The page of the webview that has this purpose: `webviewView`, or none for an editor tab. */
  webview(purpose) {
    const kind = purpose ? `[src*="purpose=${purpose}"]` : ':not([src*="purpose="])';
    return this.page.frameLocator(`iframe.webview.ready${kind}`).frameLocator("#active-frame");
  }

  /** It stays until it is answered or its step ends. */
  notification(text) {
    return this.page.locator(".notifications-toasts .notification-list-item", { hasText: text });
  }

  tab(name) {
    return this.page.locator(".editor-group-container").getByRole("tab", { name });
  }

  /** A line in a text or diff editor, which draws its spaces as no-break spaces. */
  line(text) {
    const pattern = text.replace(/[^\w\s]/g, "\\$&").replaceAll(" ", "\\s");
    return this.page.locator(".part.editor .view-line", { hasText: new RegExp(pattern) }).first();
  }

  /** The terminal tab that is showing, once it holds `text`. */
  terminal(text) {
    return this.page.locator(".terminal-editor .xterm-rows", { hasText: text });
  }

  /** Waits until there are `count` of `things`. */
  counts(things, count) {
    return until(`${count} of ${things}`, async () => (await things.count()) === count);
  }

  /** Waits until no run is active, and the editor knows. An agent shows its answer before that. */
  async runEnded() {
    const active = async () =>
      (await this.#sandbox.turnback("sessions")).sessions.some((one) => one.active);
    await until("the run to end", async () => !(await active()));
    await this.statusBar.getByText("Turnback: ready").waitFor();
  }

  /** Waits until the clipboard holds `text`. */
  copied(text) {
    return until(`the clipboard to hold ${text}`, async () => {
      // Only a locator's wait lets `#chooseAgainWhenAsked` act.
      await this.statusBar.waitFor();
      return (await this.page.evaluate("navigator.clipboard.readText()")).trim() === text;
    });
  }

  // The mouse and the keyboard

  /** `reveal` opens the list or shows the button that `target` is in, again after a lost click. */
  click(target, { reveal, arrival = "click", ...options } = {}) {
    return this.#repeat(target, reveal, () =>
      arrives(target, arrival, () => target.click({ ...options, ...POINTING })),
    );
  }

  /** For a row. The extension takes two clicks that reach it far apart for single ones. */
  doubleClick(target, shows) {
    return this.#repeat(target, undefined, async () => {
      if (await shows.isVisible()) return true;
      if (!(await arrives(target, "dblclick", () => target.dblclick(POINTING)))) return false;
      await shows.waitFor({ timeout: 3 * BRIEFLY.timeout });
      return true;
    });
  }

  /** Gives `target` the focus, and presses each key there. */
  async keys(target, ...keys) {
    await target.waitFor({ state: "attached" });
    for (const key of keys) await retry(`${key} in ${target}`, () => this.#tryKeys(target, [key]));
  }

  /** Presses both halves of a chord. VS Code forgets the first if the second is late. */
  chord(target, keys) {
    const [first, second] = keys.split(" ");
    return retry(`${keys} in ${target}`, async () => {
      const waiting = this.statusBar.getByText(MID_CHORD);
      if (!(await waiting.isVisible()) && !(await this.#tryKeys(target, [first]))) return false;
      return arrives(target, "keydown", () => target.press(second, BRIEFLY), MID_CHORD);
    });
  }

  fill(input, text) {
    return this.#repeat(input, undefined, () => this.#tryFill(input, text));
  }

  /** Rests the pointer on `target`, and gives the hover. Only a new or moved drawing is pointed at again. */
  async pointAt(target, text) {
    await target.waitFor();
    return retry(`a hover on ${target}`, async () => {
      const drawing = await target.elementHandle(BRIEFLY);
      const height = async () => (await target.boundingBox(BRIEFLY))?.y;
      const pointedAt = await height();
      await this.page.mouse.move(0, 0);
      await drawing.hover(POINTING);
      const isStill = async () =>
        (await drawing.evaluate((it) => it.isConnected)) && (await height()) === pointedAt;
      const outcome = await until(`a hover that says ${text}`, async () => {
        const hover = await this.#readHover(text);
        return (hover || !(await isStill())) && { hover };
      });
      return outcome.hover;
    });
  }

  /** Clicks a link of the hover that is open. */
  followLink(name) {
    const link = this.hover.getByText(name);
    return retry(name, () => arrives(link, "click", () => link.click(POINTING)));
  }

  /** The text, links and tags of the hover that says `text`, if there is one. */
  async #readHover(text) {
    const read = (hovers) =>
      hovers.map((hover) => ({
        text: hover.innerText.replaceAll("\u200b", ""),
        links: [...hover.querySelectorAll("a")].map((link) => link.dataset.href),
        tags: [...hover.querySelectorAll("*")].map((part) => `${part.localName}.${part.className}`),
      }));
    const hovers = await this.hover.evaluateAll(read);
    return hovers.find((hover) => hover.text.includes(text));
  }

  async #repeat(target, reveal, attempt) {
    if (!reveal) await target.waitFor();
    let tries = 0;
    return retry(`${target}`, async () => {
      const first = tries++ === 0;
      // Away from everything, which closes a hover that covers the target.
      if (!first || (!reveal && (await this.hover.count()) > 0)) await this.page.mouse.move(0, 0);
      await reveal?.();
      if (!first) await target.scrollIntoViewIfNeeded(BRIEFLY);
      return attempt();
    });
  }

  async #tryKeys(target, keys) {
    for (const key of keys) {
      if (!(await arrives(target, "keydown", () => target.press(key, BRIEFLY)))) return false;
    }
    return true;
  }

  async #tryFill(input, text) {
    await input.fill(text, BRIEFLY);
    return (await input.inputValue(BRIEFLY)) === text;
  }

  // Views and their rows

  /** Opens or closes that section. */
  toggleView(title) {
    return this.click(this.view(title).locator(".pane-header .title"));
  }

  /** Presses a button in that section's header. */
  press(title, button) {
    return this.#pressIn(this.view(title).locator(".pane-header"), button);
  }

  /** Some buttons show only under the pointer. */
  async #pressIn(container, name) {
    await container.waitFor();
    const reveal = () => container.hover(POINTING);
    await this.click(container.getByRole("button", { name }), { reveal });
  }

  expand(row) {
    return this.#setExpanded(row, "true");
  }

  collapse(row) {
    return this.#setExpanded(row, "false");
  }

  #setExpanded(row, state) {
    const branch = row.and(this.page.locator("[aria-expanded]"));
    return until(`${row} to have aria-expanded=${state}`, async () => {
      if ((await branch.getAttribute("aria-expanded")) === state) return true;
      await this.click(row.locator(".monaco-tl-twistie"));
    });
  }

  /** Sets a row's box until `shows` does. VS Code drops a tick that falls into a refresh. */
  setTick(row, checked, shows) {
    const box = row.getByRole("checkbox");
    return this.#repeat(box, undefined, async () => {
      if ((await box.isChecked(BRIEFLY)) !== checked) await this.click(box);
      await shows.waitFor(BRIEFLY);
      return true;
    });
  }

  // Menus, dialogs and notifications

  /** Right-clicks `target` and chooses an item, which may be in a submenu. */
  async choose(target, item, submenu) {
    await target.waitFor();
    const open = async () => {
      await target.scrollIntoViewIfNeeded(BRIEFLY);
      return arrives(target, "mousedown", () => target.click({ button: "right", ...POINTING }));
    };
    await this.#chooseFromMenu(open, item, submenu);
  }

  /** The same, for what is selected in `list`. */
  chooseByKey(list, item) {
    return this.#chooseFromMenu(() => this.#tryKeys(list, ["Shift+F10"]), item);
  }

  async #chooseFromMenu(open, item, submenu) {
    this.#lastChoice = [open, item, submenu];
    const menu = this.page.locator(".monaco-menu").first();
    const entry = this.page.getByRole("menuitem", { name: item });
    await retry(`the menu item ${item}`, async () => {
      if (await menu.isVisible()) await this.page.keyboard.press("Escape");
      await this.page.mouse.move(0, 0);
      if (!(await open())) return false;
      if (submenu) await this.page.getByRole("menuitem", { name: submenu }).hover(POINTING);
      await entry.hover(POINTING);
      await this.screenshot(`menu ${item}`);
      // An item starts to listen when its timer of 100 ms ends. This one ends after that.
      await this.page.evaluate("new Promise((end) => setTimeout(end, 100))");
      return arrives(entry, "mouseup", () => entry.click(POINTING));
    });
  }

  /** A menu cannot name its row during a refresh. The extension says so, and a person tries again. */
  #chooseAgainWhenAsked() {
    const asked = "being updated, so nothing was done";
    const again = async () => {
      await this.dismiss(asked);
      await this.#chooseFromMenu(...this.#lastChoice);
    };
    return this.page.addLocatorHandler(this.notification(asked), again, { noWaitAfter: true });
  }

  /** Presses a button of the modal dialog, and returns what the dialog said. */
  async answer(button) {
    const target = this.dialog.getByRole("button", { name: button, exact: true });
    await target.waitFor();
    const text = await this.dialog.innerText();
    await this.screenshot(`dialog ${text}`);
    const dialog = await this.dialog.elementHandle();
    await this.click(target);
    await dialog.waitForElementState("hidden");
    return text;
  }

  /** Waits for a notification, and puts it away or presses its button. Returns what it said. */
  async dismiss(text, button = "Clear Notification") {
    const notification = this.notification(text);
    const said = await notification.innerText();
    await this.screenshot(`notification ${said}`);
    await this.#pressIn(notification, button);
    return said;
  }

  async clearNotifications() {
    if ((await this.notification().count()) === 0) return;
    await this.command("Notifications: Clear All Notifications");
  }

  // The box that drops down from the top

  /** Answers the input box that says `question`. Returns what it held before. */
  async type(question, text) {
    const input = this.#inputFor(question);
    await input.waitFor();
    const offered = await input.inputValue();
    await this.screenshot(`input ${question}`);
    await this.fill(input, text);
    await this.keys(input, "Enter");
    return offered;
  }

  /** The box keeps the words of earlier questions, hidden. */
  #inputFor(question) {
    const has = this.page.getByText(question).filter({ visible: true });
    return this.quickInput.filter({ has }).locator("input[type=text]");
  }

  /** Chooses from a list. A long one must be narrowed by typing `filter`. */
  async pick(name, filter) {
    if (filter) await this.fill(this.quickInput.locator("input[type=text]"), filter);
    const option = this.quickInput.getByRole("option", { name });
    await option.waitFor();
    await this.screenshot(`pick ${name}`);
    await this.click(option);
  }

  /** Turns these boxes over in a list, and accepts it. */
  async tick(...names) {
    for (const hasText of names) {
      await this.click(this.quickInput.locator(".monaco-list-row", { hasText }));
    }
    await this.click(this.quickInput.getByRole("button", { name: "OK" }));
  }

  /** Answers the file dialog with this title. Without `file`, takes the path that it suggests. */
  async chooseFile(title, file) {
    const input = this.#inputFor(title);
    const listed = file ? /^\/.*\/$/ : /^\/.*\.\w+$/;
    const [offered] = await until("a path", async () => listed.exec(await input.inputValue()));
    // The dialog ignores Enter while it lists a folder.
    await retry("the file dialog to close", async () => {
      if (!(await input.isVisible())) return true;
      if (file && !(await this.#tryFill(input, file))) return false;
      await this.#tryKeys(input, ["Enter"]);
      await input.waitFor({ state: "hidden", ...BRIEFLY });
      return true;
    });
    return file ?? offered;
  }

  command(title) {
    return this.#quickOpen(`>${title}`, title);
  }

  /** After a webview's tab, VS Code may leave the focus there. `keys` does not depend on it. */
  async openFile(name) {
    await this.#quickOpen(name, path.basename(name));
    await this.tab(path.basename(name)).and(this.page.locator(".active")).waitFor();
    const model = `[data-uri$=${JSON.stringify(`/${name}`)}]`;
    await this.page.locator(`.part.editor .monaco-editor${model}`).waitFor();
  }

  #quickOpen(query, name) {
    const reveal = async () => {
      await this.page.keyboard.press("F1");
      const input = this.quickInput.locator("input[type=text]");
      // The list is made anew only when the text changes, and a command may have come since.
      if ((await input.inputValue(BRIEFLY)) === query) await input.fill(">", BRIEFLY);
      await input.fill(query, BRIEFLY);
    };
    return this.click(this.quickInput.getByRole("option", { name }).first(), { reveal });
  }

  // Editors and terminals

  /** Clicks the line with this text and number. */
  putCursor(text, number) {
    return retry(`the cursor to be on line ${number}`, async () => {
      // The editor takes the pointer over at the press, so the line never sees a whole click.
      await this.click(this.line(text), { arrival: "mousedown" });
      await this.statusBar.getByText(`Ln ${number},`).waitFor(BRIEFLY);
      return true;
    });
  }

  /** Asks who wrote the cursor's line, and gives the hover, which must name `author`. */
  async blameLine(author) {
    await this.chord(this.text, "Control+K Alt+B");
    await this.hover.getByText(author, { exact: true }).waitFor();
    return this.#readHover(author);
  }

  typeInFile(text) {
    return this.keys(this.text, ...text);
  }

  /** Types into the terminal tab that is showing, and sends that. It then shows `answer`. */
  async typeInTerminal(text, answer) {
    await this.draftInTerminal(text);
    await this.keys(this.terminalInput, "Enter");
    await this.terminal(answer).waitFor();
  }

  /** Types into the terminal tab that is showing, without Enter. */
  async draftInTerminal(text) {
    const input = this.terminalInput;
    await retry("the terminal to take the text", async () => {
      // A terminal drops inserted text while it believes that a key is down.
      await input.press("Shift", BRIEFLY);
      return arrives(input, "input", () => this.page.keyboard.insertText(text));
    });
    await this.terminal(text).waitFor();
  }

  // Setting up

  /** Reload Window. It ends the extension, and keeps the terminals' programs. */
  async reload() {
    const loaded = this.page.waitForEvent("load");
    await this.command("Developer: Reload Window").catch((error) => {
      // The page may be gone before it can say that the click arrived.
      if (!/context was destroyed|find context/.test(error.message)) throw error;
    });
    await loaded;
    await this.page.evaluate(keepNotifications);
    await this.statusBar.getByText("Turnback: ").waitFor();
  }

  /** Opens the Turnback view, wide enough to read. */
  async prepare() {
    await this.#chooseAgainWhenAsked();
    const icon = { name: /^Turnback(?! History)/ };
    await this.click(this.page.locator(".activitybar").getByRole("tab", icon));
    await this.view("Timeline").waitFor();
    await until("a wide side bar", async () => {
      const { x, y, width, height } = await this.sideBar.boundingBox();
      if (x + width > SIDE_BAR_EDGE - 10) return true;
      await this.page.mouse.move(x + width, y + height / 2);
      await this.page.mouse.down();
      await this.page.mouse.move(SIDE_BAR_EDGE, y + height / 2);
      await this.page.mouse.up();
    });
  }

  /** For looking at a change to the design. Each one takes a while, so they must be asked for. */
  async screenshot(name) {
    if (process.env.SCREENSHOTS) await this.saveScreenshot(name);
  }

  async saveScreenshot(name) {
    const folder = path.join(TOOLS, "screenshots", path.basename(process.argv[1], ".test.mjs"));
    fs.mkdirSync(folder, { recursive: true });
    const file = `${name.replace(/\W+/g, "-").slice(0, 50)}.png`;
    await this.page.screenshot({ path: path.join(folder, file) });
  }
}

/** Runs in the page. A notification fades after ten seconds, unless it believes the pointer is on it. */
function keepNotifications() {
  const { document, MouseEvent } = globalThis;
  const TOAST = ".notification-toast-container";
  const stay = (event) => event.target.closest?.(TOAST) && event.stopPropagation();
  document.addEventListener("mouseout", stay, { capture: true });
  setInterval(() => {
    for (const toast of document.querySelectorAll(TOAST)) {
      toast.dispatchEvent(new MouseEvent("mouseover"));
    }
  }, 1000);
}
