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

/** For tests that can spare the two that are slowest to start, which share much of their relatives' code. */
export const QUICK_AGENTS = Object.entries(AGENTS).filter(
  ([name]) => !["kilo", "qwen"].includes(name) || process.env.ALL_AGENTS,
);
