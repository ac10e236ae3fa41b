import { inform, warn } from "./messages";
import type { Action, Row } from "./protocol";
import { sentence } from "./words";

export function checkAvailable({ label, actions }: Row, kind: string): boolean {
  const action = actions.find((offered) => offered.kind === kind);
  if (!action) void inform(`That does not apply to “${label}”.`);
  return action !== undefined && checkEnabled(action);
}

/** A menu item cannot be greyed out with a reason, so it stays, and this gives the reason. */
export function checkEnabled({ label, disabled }: Action): boolean {
  if (disabled !== null) void warn(`${label} is not available. ${sentence(disabled)}`);
  return disabled === null;
}
