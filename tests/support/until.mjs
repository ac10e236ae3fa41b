import { setTimeout } from "node:timers/promises";

/** Only turns a hang into a failure with a name. Nothing is expected to take this long. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(what, probe) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await setTimeout(50);
  }
}

/** A promise, and the function that resolves it. */
export function deferred() {
  let resolve;
  const promise = new Promise((given) => (resolve = given));
  return { promise, resolve };
}
