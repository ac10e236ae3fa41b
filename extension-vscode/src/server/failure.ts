import { ResponseError } from "vscode-jsonrpc/node";
import type { ErrorData } from "../protocol";
import { sentence } from "../words";

const REQUEST_FAILED = -32803;

/** What the server said about a request that it refused. */
export function refusal(error: unknown): ErrorData | undefined {
  const refused = error instanceof ResponseError && error.code === REQUEST_FAILED;
  return refused ? (error.data as ErrorData | undefined) : undefined;
}

/** The cause, and the next step if the server named one. */
export function explain(error: unknown): string {
  const message = sentence(error instanceof Error ? error.message : String(error));
  const hint = refusal(error)?.hint;
  return hint ? `${message} ${hint}` : message;
}
