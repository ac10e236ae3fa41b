import { inform, warn } from "./messages";
import type { ActionKind, Row } from "./protocol";
import { sentence } from "./words";

/** A menu item cannot be greyed out with a reason, so it stays, and this gives the reason. */
export function checkAvailable({ label, actions }: Row, kind: ActionKind): boolean {
  const action = actions.find((offered) => offered.kind === kind);
  if (!action) void inform(`That does not apply to “${label}”.`);
  else if (action.disabled !== null) {
    void warn(`${action.label} is not available. ${sentence(action.disabled)}`);
  }
  return action?.disabled === null;
}
