import { recordedClaude } from "./claude.mjs";
import { recordedCline } from "./cline.mjs";
import { recordedCodex } from "./codex.mjs";
import { recordedCopilot } from "./copilot.mjs";
import { recordedGemini } from "./gemini.mjs";
import { recordedKilo } from "./kilo.mjs";
import { recordedOpenCode } from "./opencode.mjs";
import { recordedPi } from "./pi.mjs";
import { recordedQwen } from "./qwen.mjs";

/** How to start each agent in a recorded project, by its name. */
export const AGENTS = {
  claude: recordedClaude,
  codex: (t) => recordedCodex(t, {}, "direct"),
  gemini: recordedGemini,
  opencode: recordedOpenCode,
  pi: recordedPi,
  copilot: recordedCopilot,
  cline: recordedCline,
  qwen: recordedQwen,
  kilo: recordedKilo,
};

/** The others take seconds to start, so they get most scenarios only with `tests/run --all`. */
export function getsEveryScenario(name) {
  return ["claude", "codex", "pi"].includes(name) || Boolean(process.env.ALL_TESTS);
}

export const QUICK_AGENTS = Object.entries(AGENTS).filter(([name]) => getsEveryScenario(name));
