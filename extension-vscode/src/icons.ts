// The server's icons and colours, as codicons and theme colours. The web pages use them too.

import type { Colour, Icon } from "./protocol";

type Look = [name: string, color?: string];

const ICONS: Record<Icon, Look> = {
  session: ["comment-discussion"],
  run: ["play-circle"],
  running: ["loading~spin"],
  prompt: ["account", "charts.blue"],
  reply: ["comment"],
  reasoning: ["lightbulb"],
  edit: ["edit"],
  shell: ["terminal"],
  read: ["eye"],
  subagent: ["hubot"],
  tool: ["tools"],
  failed: ["error", "list.errorForeground"],
  denied: ["circle-slash", "list.warningForeground"],
  warning: ["warning", "list.warningForeground"],
  compaction: ["fold"],
  rollback: ["discard", "charts.purple"],
  bookmark: ["bookmark", "charts.blue"],
  sessionEnd: ["sign-out"],
  commit: ["git-commit", "charts.green"],
  lane: ["git-branch"],
  done: ["pass", "charts.green"],
  person: ["person"],
  cleanup: ["trash"],
  plan: ["checklist"],
  automation: ["zap"],
  pack: ["package"],
  conflict: ["git-merge", "list.warningForeground"],
  pullRequest: ["git-pull-request"],
  connection: ["globe"],
};

export function lookOf(icon: Icon): Look {
  // A newer server may name an icon that this table lacks.
  return Object.hasOwn(ICONS, icon) ? ICONS[icon] : ICONS.tool;
}

export function tint(colour: Colour): string {
  // The charts' orange is a translucent highlight, too faint for an icon.
  return colour === "orange" ? "symbolIcon.classForeground" : `charts.${colour}`;
}
