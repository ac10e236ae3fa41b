// The conversation in a request, whichever protocol the model speaks.

// Gemini CLI signs the calls of a resumed session itself.
const MARKERS = ["cache_control", "thoughtSignature"];

// At every start, Gemini CLI lists the folder. Qwen Code does too, and tells the date and git's status.
const MADE_ANEW =
  /^(<session_context>|<system-reminder>\n(This is the Qwen|The current date|Today's date is|Git snapshot at))/;

/** Its blocks, each with its role, without instructions and without the cache markers that move. */
export function conversation({ messages, input, contents }) {
  const spoken = (messages ?? input ?? contents).filter(
    ({ role }) => role !== "system" && role !== "developer",
  );
  const blocks = spoken.flatMap(({ content, parts, ...rest }) => {
    const own =
      parts ?? (typeof content === "string" ? [{ type: "text", text: content }] : content);
    return own?.length ? own.map((block) => ({ ...rest, ...block })) : [rest];
  });
  const withoutMarkers = (key, value) => (MARKERS.includes(key) ? undefined : value);
  const lasting = blocks.filter(({ text }) => !MADE_ANEW.test(text));
  return JSON.parse(JSON.stringify(lasting, withoutMarkers));
}
