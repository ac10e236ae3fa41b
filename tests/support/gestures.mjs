// Clicks and keys that arrive where they were aimed, exactly once.
//
// VS Code moves the focus late, closes menus when it does, and reuses a list's elements for other
// rows. So the page itself watches each gesture: it swallows one that would land elsewhere, and
// tells whether it arrived. Only a gesture that has not arrived is made again.

import { stripVTControlCharacters } from "node:util";
import { until } from "./until.mjs";

/** For one try. Running out of it leads to another try, and never to a failure. */
export const BRIEFLY = { timeout: 5000 };

/**
 * Left to itself, Playwright scrolls a covered target about. VS Code learns of that later than of
 * the click, and takes the click for another line's.
 */
export const POINTING = { ...BRIEFLY, scroll: "none" };

const OUT_OF_REACH = /not attached to the DOM|outside of the viewport/;

/** Calls `attempt` until it gives something truthy, and returns that. Its target may elude it. */
export async function retry(what, attempt) {
  let lastFailure = "";
  const once = () =>
    attempt().catch((error) => {
      if (error.name !== "TimeoutError" && !OUT_OF_REACH.test(error.message)) throw error;
      lastFailure = `\n${stripVTControlCharacters(error.message)}`;
    });
  return until({ toString: () => `${what}${lastFailure}` }, once);
}

/**
 * Does `act` once, and says whether an event of the type `arrival` reached `target`. With `status`,
 * it counts only while the status bar says that.
 */
export async function arrives(target, arrival, act, status) {
  const watcher = await target.evaluateHandle(watch, { arrival, status }, BRIEFLY);
  const [outcome] = await Promise.allSettled([act()]);
  const arrived = await watcher.evaluate((end) => end());
  if (!arrived && outcome.reason) throw outcome.reason;
  return arrived;
}

/** Runs in the page. */
function watch(element, { arrival, status }) {
  const row = () => {
    const { id, ariaLabel } = element.closest(".monaco-list-row") ?? {};
    return `${id} ${ariaLabel}`;
  };
  const aimedAt = row();
  const watching = new AbortController();
  let arrived = false;
  const inspect = (event) => {
    if (["Control", "Alt", "Shift"].includes(event.key)) return;
    const statusBar = element.ownerDocument.querySelector(".statusbar");
    const isLate = status && !statusBar.textContent.includes(status);
    if (!event.composedPath().includes(element) || row() !== aimedAt || isLate) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (event.type === arrival) {
      arrived = true;
      watching.abort();
    }
  };
  for (const type of ["mousedown", "mouseup", "click", "dblclick", "keydown", "input"]) {
    const options = { capture: true, signal: watching.signal };
    element.ownerDocument.defaultView.addEventListener(type, inspect, options);
  }
  return () => (watching.abort(), arrived);
}
