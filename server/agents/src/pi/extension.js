/** Names the session that runs calls here, for the subagents that one of them may start. */
const PARENT = "TURNBACK_PI_SESSION";

/** Pi waits for every handler that matters to files. */
export default function (pi) {
  /** The calls that have started and not ended, oldest first. */
  const calls = new Map();
  let promptIsReported = false;

  function tell(context, name, details) {
    const session = context.sessionManager.getSessionId();
    const transcript = context.sessionManager.getSessionFile();
    // A subagent that keeps no session is covered by the call that runs it.
    if (!transcript && (process.env[PARENT] ?? session) !== session) return "";
    if (name === "call") process.env[PARENT] = session;
    if (name === "end" && process.env[PARENT] === session) delete process.env[PARENT];
    const { id, provider, contextWindow } = context.model ?? {};
    return report({
      pi: name,
      session,
      transcript,
      cwd: context.cwd,
      home: process.env.HOME,
      model: { id, provider, contextWindow },
      compaction: pi.getSettings?.().compaction,
      ...details,
    });
  }

  /** Images are large, and the transcript has them. */
  const texts = (content) =>
    Array.isArray(content) ? content.filter(({ type }) => type === "text") : content;

  /** The time of the newest reply with this call, if an earlier reply had one of the same id. */
  function timeOfRepeat(context, id) {
    const replies = context.sessionManager
      .getEntries()
      .filter(({ message }) => message?.role === "assistant")
      .filter(({ message }) => message.content?.some?.((block) => block.id === id));
    return replies.length > 1 ? replies.at(-1).timestamp : undefined;
  }

  const handlers = {
    session_start: ({ reason }, context) => reason === "reload" || tell(context, "start"),

    async before_agent_start({ prompt }, context) {
      if (prompt === undefined) return void (await tell(context, "woken"));
      promptIsReported = true;
      const content = await tell(context, "prompt", { content: prompt });
      return content ? { message: { customType: "turnback", content, display: false } } : undefined;
    },

    /** A prompt that was typed during a run starts no run of Pi's. */
    async message_start({ message: { role, content } }, context) {
      if (role !== "user") return;
      if (!promptIsReported) await tell(context, "prompt", { content: texts(content) });
      promptIsReported = false;
    },

    async tool_call({ toolCallId: id, toolName: name, input, parentToolCallId: inside }, context) {
      const repeatedAt = inside ? calls.get(inside)?.repeatedAt : timeOfRepeat(context, id);
      calls.set(id, { call: { id, name, arguments: input }, inside, repeatedAt, ran: false });
      const reason = await tell(context, "call", calls.get(id));
      return reason ? { block: true, reason } : undefined;
    },

    /** Pi asks nothing itself. Another extension may, about the call that has just started. */
    ui_prompt_start(_, context) {
      const newest = [...calls.values()].at(-1);
      return newest && tell(context, "question", newest);
    },

    tool_result({ toolCallId }) {
      if (calls.has(toolCallId)) calls.get(toolCallId).ran = true;
    },

    tool_execution_end({ toolCallId, result, isError, durationMs }, context) {
      const started = calls.get(toolCallId);
      if (!calls.delete(toolCallId)) return;
      const content = texts(result?.content);
      return tell(context, "result", { ...started, result: { content, isError, durationMs } });
    },

    session_before_compact: ({ reason }, context) => tell(context, "compacting", { reason }),

    session_compact: (_, context) => tell(context, "compacted"),

    session_compact_failed: ({ errorMessage }, context) =>
      tell(context, "compacted", { failure: errorMessage ?? "it was cancelled" }),

    agent_settled({ aborted }, context) {
      calls.clear();
      promptIsReported = false;
      return tell(context, "settled", { aborted });
    },

    session_shutdown: ({ reason }, context) => reason === "reload" || tell(context, "end"),
  };

  for (const [name, handler] of Object.entries(handlers)) {
    // Pi acts on whatever a handler returns, and only these two have something to say.
    const answering = async (event, context) => {
      const answer = await handler(event, context);
      return ["before_agent_start", "tool_call"].includes(name) ? answer : undefined;
    };
    pi.on(name, guarded(answering));
  }
}
