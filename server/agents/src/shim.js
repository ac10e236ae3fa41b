import { spawn } from "node:child_process";

/** A little over the hook's own deadline, so that this one only meets a program that hangs. */
const DEADLINE_MS = 35_000;

/** After a hang, events are left to the transcript for this long. */
const REST_MS = 600_000;

let lastReport = Promise.resolve("");
let restingUntil = 0;

/**
 * Hands one event to Turnback, after all earlier ones. Never throws or rejects, and gives what
 * the hook printed, which is empty unless the model is to be told something.
 */
function report(event) {
  try {
    const payload = JSON.stringify(event);
    lastReport = lastReport.then(() => runHook(payload)).catch(() => "");
    return lastReport;
  } catch {
    return Promise.resolve("");
  }
}

function runHook(payload) {
  if (Date.now() < restingUntil) return "";
  return new Promise((resolve) => {
    // In a process group of its own, it outlives the Ctrl-C that it is to report.
    const options = {
      cwd: "/",
      detached: true,
      windowsHide: true,
      stdio: ["pipe", "pipe", "ignore"],
    };
    const hook = spawn(HOOK[0], HOOK.slice(1), options);
    let output = "";
    const deadline = setTimeout(() => {
      restingUntil = Date.now() + REST_MS;
      // Its death tells the daemon that the call has gone ahead without a snapshot.
      hook.kill("SIGKILL");
      hook.stdout?.destroy();
      resolve("");
    }, DEADLINE_MS);
    const finish = (code) => {
      clearTimeout(deadline);
      resolve(code === 0 ? output : "");
    };
    hook.on("error", finish).on("close", finish);
    hook.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    hook.stdin.on("error", () => {}).end(payload);
  });
}

/** An agent fails the tool call if a handler throws. */
function guarded(handler) {
  return async (...parameters) => {
    try {
      return await handler(...parameters);
    } catch {
      return undefined;
    }
  };
}
