// The main features in VS Code, from the click or key until the result is drawn, at two sizes.

import { setTimeout } from "node:timers/promises";
import { PATIENCE_MS } from "../../support/until.mjs";
import { openVsCode } from "../../support/vscode.mjs";
import { time } from "../report.mjs";
import { FOLDER } from "../workbench.mjs";
import { BUSY_FILE, inWorkedProject, SCALES } from "../worked-in.mjs";

const LOOK_EVERY_MS = 10;

export async function clicks(report) {
  for (const scale of SCALES) {
    await inWorkedProject(scale, async (bench, history) => {
      const machineSettings = { "turnback.serverPath": `${FOLDER}/turnback` };
      const editor = await openVsCode(bench.sandbox, { machineSettings });
      // Tall enough for a page of runs, with one of them open.
      await editor.page.setViewportSize({ width: 1360, height: 1100 });
      await editor.page.evaluate(noteInputs);
      await useFeatures(editor, history, async (name, gesture, result) => {
        await bench.daemon.settle(300);
        report.feature(name, "VS Code", time(await untilDrawn(editor.page, gesture, result)));
      });
      await editor.page.close();
    });
  }
}

async function useFeatures(editor, { runs }, measure) {
  const { page } = editor;
  // Finding a row by its role would itself keep the page busy.
  const drawn = (selector, hasText) => page.locator(selector, { hasText }).first();
  const row = (start) => drawn(`.part.sidebar .monaco-list-row[aria-label^="${start}"]`);
  const last = row(`Run ${runs}`);
  await editor.collapse(last);

  const earlier = () => editor.click(row(`Run ${runs - 1}`).locator(".monaco-tl-twistie"));
  await measure("Opening a run", earlier, row("Read src/"));
  const details = () => editor.click(row("Read src/"));
  await measure("One call", details, drawn(".part.editor .view-line"));
  const changes = () => editor.choose(last, "Show Changes");
  await measure("Diff of the last run", changes, drawn(".multiDiffEntry .view-line"));
  await editor.command("View: Close All Editors");
  await editor.clearNotifications();

  const question = drawn(".monaco-dialog-box");
  const restored = editor.notification(/ restored/);
  await measure("Preview of a revert", () => editor.choose(last, "Revert Only This"), question);
  await measure("Revert of the last run", () => editor.answer("Revert"), restored);
  await editor.dismiss(/ restored/, "Undo This");
  await measure("Undo This", () => editor.answer("Undo This"), restored);
  await editor.clearNotifications();

  await measure("Hunks to review", () => editor.toggleView("Agent Changes"), row("src/busy.c"));
  await editor.openFile(BUSY_FILE);
  const blame = () => editor.chord(editor.text, "Control+K Alt+B");
  await measure("Blame", blame, drawn(".monaco-hover:visible"));

  const view = editor.webview("webviewView");
  const history = () => editor.command("Turnback: Open History");
  await measure("History", history, view.locator(".event").first());
  const search = async () => {
    await page.evaluate("lastInput = Date.now()");
    await view.locator("input").first().fill("inode");
  };
  await measure("Search", search, view.locator(".event mark").first());
  const event = async () => {
    await page.evaluate("lastInput = Date.now()");
    await view.locator(".event").first().click();
  };
  await measure("One event", event, editor.webview().locator("h1"));
}

/** The milliseconds from the gesture's last click or key until `result` shows. */
async function untilDrawn(page, gesture, result) {
  const watch = async () => {
    for (const began = Date.now(); !(await result.isVisible()); await setTimeout(LOOK_EVERY_MS)) {
      if (Date.now() - began > PATIENCE_MS) throw new Error(`${result} was never drawn`);
    }
    return Date.now();
  };
  const [seen] = await Promise.all([watch(), gesture()]);
  return seen - (await page.evaluate("lastInput"));
}

/** Runs in the page. It does not hear what happens in a webview. */
function noteInputs() {
  for (const kind of ["mouseup", "keydown"]) {
    globalThis.addEventListener(kind, () => (globalThis.lastInput = Date.now()), { capture: true });
  }
}
