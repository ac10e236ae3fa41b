import { ResponseError } from "vscode-jsonrpc/node";
import type { ErrorData } from "../protocol";
import { sentence } from "../words";

const REQUEST_FAILED = -32803;

/** The cause, and the next step if the server named one. */
export function explain(error: unknown): string {
  const message = sentence(error instanceof Error ? error.message : String(error));
  const refused = error instanceof ResponseError && error.code === REQUEST_FAILED;
  const hint = refused && (error.data as ErrorData | undefined)?.hint;
  return hint ? `${message} ${hint}` : message;
}
