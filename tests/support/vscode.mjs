// Real VS Code (code-server in headless Chromium) with the packaged extension, driven as a person
// would. Class names are not an API, which is why tests/run pins the version.

import fs from "node:fs";
import path from "node:path";
import { TOOLS, tool } from "./tools.mjs";
import { PATIENCE_MS, until } from "./until.mjs";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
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
};

/** Opens the sandbox's project, or a `.code-workspace` file, and then the Turnback view. */
export async function openVsCode(
  sandbox,
  { workspace, askForTrust = false, machineSettings = {}, timeZone } = {},
) {
  const data = sandbox.folder("vscode");
  data.write({
    "User/settings.json": JSON.stringify(SETTINGS),
    "Machine/settings.json": JSON.stringify(machineSettings),
  });
  // It runs on the first `node` on PATH, and needs the one that came with it.
  sandbox.addProgram("node", tool("code-server/bin/node"));
  const program = tool("code-server/bin/code-server");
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
  const editor = new VsCode(page);
  sandbox.defer(() => editor.saveScreenshot(`end ${sandbox.name}`));
  const query = new URLSearchParams(workspace ? { workspace } : { folder: sandbox.project.root });
  await page.goto(`${url}?${query}`);
  if (askForTrust) await editor.answer(/^No, I don't trust/);
  await editor.showSideBar(/^Turnback(?! History)/);
  await editor.widenSideBar();
  await editor.chooseAgainWhenAsked();
  return editor;
}

class VsCode {
  #lastChoice;

  constructor(page) {
    this.page = page;
    this.dialog = page.locator(".monaco-dialog-box");
    this.statusBar = page.locator(".statusbar");
    this.sideBar = page.locator(".part.sidebar");
  }

  /** Clicks an icon of the activity bar. */
  showSideBar(name) {
    return this.page.locator(".activitybar").getByRole("tab", { name }).click();
  }

  /** The section of the side bar with this title. */
  view(title) {
    const header = this.page.locator(".pane-header .title", { hasText: title });
    return this.sideBar.locator(".pane").filter({ has: header });
  }

  /** Opens or closes that section. */
  toggleView(title) {
    return this.view(title).locator(".pane-header .title").click();
  }

  /** Presses a button in that section's header. */
  async press(title, button) {
    const header = this.view(title).locator(".pane-header");
    await header.hover();
    await header.getByRole("button", { name: button }).click();
  }

  /** A row, by what a screen reader says for it. */
  row(name, view = "Timeline") {
    return this.view(view).getByRole("treeitem", { name });
  }

  expand(row) {
    return this.#setExpanded(row, "true");
  }

  collapse(row) {
    return this.#setExpanded(row, "false");
  }

  async #setExpanded(row, state) {
    const branch = row.and(this.page.locator("[aria-expanded]"));
    // VS Code may lose a click on a row that it is redrawing.
    await until(`aria-expanded to be ${state}`, async () => {
      if ((await branch.getAttribute("aria-expanded")) === state) return true;
      await row.locator(".monaco-tl-twistie").click();
    });
  }

  /** Right-clicks a row and chooses an item, which may be in a submenu. */
  async choose(row, item, submenu) {
    this.#lastChoice = [row, item, submenu];
    // A list reuses its elements when it redraws, so a click may land on another row.
    await until("the row's menu", async () => {
      await row.click({ button: "right" });
      await this.page.locator(".monaco-menu").waitFor();
      if (await row.evaluate((element) => element.classList.contains("focused"))) return true;
      await this.page.keyboard.press("Escape");
    });
    await this.chooseFromMenu(item, submenu);
  }

  /** The same, in a menu that is already open. */
  async chooseFromMenu(item, submenu) {
    if (submenu) await this.page.getByRole("menuitem", { name: submenu }).hover();
    const entry = this.page.getByRole("menuitem", { name: item });
    await entry.hover();
    await this.screenshot(`menu ${item}`);
    // A menu ignores a button that is released just after it opened, so this one is held.
    await entry.click({ delay: 200 });
  }

  /** A menu cannot name its row during a refresh. The extension says so, and a person tries again. */
  chooseAgainWhenAsked() {
    const asked = this.notification("being updated, so nothing was done");
    return this.page.addLocatorHandler(asked, async () => {
      await asked.hover();
      await asked.getByRole("button", { name: "Clear Notification" }).click();
      await this.choose(...this.#lastChoice);
    });
  }

  /** Presses a button of the modal dialog, and returns what the dialog said. */
  async answer(button) {
    const target = this.dialog.getByRole("button", { name: button, exact: true });
    await target.waitFor();
    const text = await this.dialog.innerText();
    await this.screenshot(`dialog ${text}`);
    const dialog = await this.dialog.elementHandle();
    await target.click();
    await dialog.waitForElementState("hidden");
    return text;
  }

  /** Answers the input box that says `question`. Returns what it held before. */
  async type(question, text) {
    const widget = this.page.locator(".quick-input-widget", { hasText: question });
    const input = widget.locator("input[type=text]");
    await input.waitFor();
    const offered = await input.inputValue();
    await this.screenshot(`input ${question}`);
    await input.fill(text);
    await input.press("Enter");
    return offered;
  }

  /** Does `act` until `target` shows, for what VS Code drops without a word when it is busy. */
  repeatUntil(target, act) {
    return until(`${target}`, async () => {
      await act();
      await target.waitFor({ timeout: 5000 }).catch(() => undefined);
      return target.isVisible();
    });
  }

  /** Chooses from the list that drops down from the top. */
  async pick(name) {
    const option = this.page.locator(".quick-input-widget").getByRole("option", { name });
    await option.waitFor();
    await this.screenshot(`pick ${name}`);
    await option.click();
  }

  /** Turns these boxes over in such a list, and accepts it. */
  async tick(...names) {
    const widget = this.page.locator(".quick-input-widget");
    for (const name of names) await widget.locator(".monaco-list-row", { hasText: name }).click();
    await widget.getByRole("button", { name: "OK" }).click();
  }

  /** Accepts the path that the dialog for saving suggests, and returns it. */
  async saveAsSuggested() {
    const input = this.page.locator(".quick-input-widget input[type=text]");
    const [file] = await until("a path", async () => /^\/.*\.\w+$/.exec(await input.inputValue()));
    // The dialog ignores Enter while it lists a folder.
    await until("the dialog to close", async () => {
      if (!(await input.isVisible())) return true;
      await this.page.keyboard.press("Enter");
      await input.waitFor({ state: "hidden", timeout: 1000 }).catch(() => undefined);
    });
    return file;
  }

  /** The page of the webview that has this purpose: `webviewView`, or none for an editor tab. */
  webview(purpose) {
    const kind = purpose ? `[src*="purpose=${purpose}"]` : ':not([src*="purpose="])';
    return this.page.frameLocator(`iframe.webview.ready${kind}`).frameLocator("#active-frame");
  }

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

  command(title) {
    return this.#quickOpen(`>${title}`, title);
  }

  async openFile(name) {
    await this.#quickOpen(name, path.basename(name));
    await this.tab(path.basename(name)).and(this.page.locator(".active")).waitFor();
    await this.page.locator(".part.editor .monaco-editor.focused").waitFor();
  }

  async #quickOpen(query, label) {
    await this.page.keyboard.press("F1");
    const widget = this.page.locator(".quick-input-widget");
    await widget.locator("input[type=text]").fill(query);
    await widget.getByRole("option", { name: label }).first().click();
  }

  /** The terminal tab that is showing, once it holds `text`. */
  terminal(text) {
    return this.page.locator(".terminal-editor .xterm-rows", { hasText: text });
  }

  /** Types into the terminal tab that is showing, and presses Enter once the text is there. */
  async typeInTerminal(text) {
    await this.page.locator(".terminal-editor .xterm-screen").click();
    await this.page.keyboard.insertText(text);
    await this.terminal(text).waitFor();
    await this.page.keyboard.press("Enter");
  }

  clipboard() {
    return this.page.evaluate("navigator.clipboard.readText()");
  }

  async widenSideBar() {
    await this.view("Timeline").waitFor();
    const { x, y, width, height } = await this.sideBar.boundingBox();
    await this.page.mouse.move(x + width, y + height / 2);
    await this.page.mouse.down();
    await this.page.mouse.move(560, y + height / 2);
    await this.page.mouse.up();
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
