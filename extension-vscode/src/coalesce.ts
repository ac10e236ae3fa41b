import { setTimeout } from "node:timers/promises";

/**
 * Wraps `work` so that it never runs twice at once, and rests between runs. Any number of calls
 * during a run lead to one more run. `work` must not reject.
 */
export function coalesce(restMs: number, work: () => unknown): () => void {
  let running = false;
  let wanted = false;
  const drain = async (): Promise<void> => {
    running = true;
    while (wanted) {
      wanted = false;
      await work();
      await setTimeout(restMs);
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
