// The conversation in a request, whichever protocol the model speaks.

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
  const withoutMarkers = (key, value) => (key === "cache_control" ? undefined : value);
  return JSON.parse(JSON.stringify(blocks, withoutMarkers));
}
