const { HOME, XDG_DATA_HOME, OPENCODE_DB } = process.env;

/** OpenCode waits for every handler but `event`, whose reports stay in order all the same. */
export const Turnback = async ({ client, directory }) => {
  /** Those that were prompted here. Copying or pruning a session fires events too. */
  const sessions = new Map();
  const asksForCompaction = new Map();
  let config;

  function tell(session, name, details) {
    return report({
      opencode: name,
      session: session.root,
      subagent: session.id === session.root ? undefined : session.id,
      cwd: directory,
      environment: { HOME, XDG_DATA_HOME, OPENCODE_DB },
      limits: session.limits,
      reply: session.replyCreated,
      ...details,
    });
  }

  /** A subagent is a session whose parent is another. */
  async function rootOf(id) {
    if (sessions.has(id)) return sessions.get(id).root;
    const { data } = await client.session.get({ path: { id } });
    return data?.parentID ? rootOf(data.parentID) : id;
  }

  async function meet(id) {
    const root = await rootOf(id);
    if (!sessions.has(id)) {
      sessions.set(id, { id, root, calls: new Map(), tasks: new Map(), queued: [] });
      if (id === root) await tell(sessions.get(id), "start", { acp: process.argv.includes("acp") });
    }
    return sessions.get(id);
  }

  function tellQueued(session) {
    for (const prompt of session.queued.splice(0)) tell(session, "prompt", prompt);
  }

  function endCompaction(session, error) {
    if (session.compacting) tell(session, "compacted", { error });
    session.compacting = false;
  }

  const events = {
    "message.updated"(session, { info }) {
      if (info.role !== "assistant" || info.finish || info.time.completed) return;
      session.replyCreated = info.time.created;
      tellQueued(session);
    },
    "message.part.updated"(session, { part }) {
      if (part.tool === "task") session.tasks.set(part.id, part.callID);
      const call = session.calls.get(part.callID);
      if (!call || !["completed", "error"].includes(part.state.status)) return;
      session.calls.delete(part.callID);
      // Diffs and attachments can be large, and the transcript has them.
      const { status, input, output, error, metadata = {} } = part.state;
      const { exit, interrupted, sessionId } = metadata;
      const state = { status, input, output, error, metadata: { exit, interrupted, sessionId } };
      const milliseconds = Date.now() - call.began;
      tell(session, "result", { part: { ...call.part, state }, milliseconds });
    },
    "permission.asked"(session, { id, tool }) {
      const call = session.calls.get(tool?.callID);
      if (!call) return;
      call.question = id;
      tell(session, "permission", { part: call.part });
    },
    "permission.replied"(session, { requestID }) {
      for (const call of session.calls.values()) {
        if (call.question === requestID) call.began = Date.now();
      }
    },
    "session.compacted": (session) => endCompaction(session),
    "session.error"(session, { error }) {
      session.error = error;
      endCompaction(session, error);
    },
    "session.status"(session, { status }) {
      session.busy = status.type !== "idle";
      if (session.busy) return;
      tellQueued(session);
      tell(session, "idle", { error: session.error });
      session.error = undefined;
    },
  };

  return {
    config: guarded((loaded) => void (config = loaded)),

    "chat.message": guarded(async ({ sessionID }, { message, parts }) => {
      if (parts.some(({ type }) => type === "compaction")) return;
      const session = await meet(sessionID);
      const typed = parts.filter(({ synthetic }) => !synthetic);
      const prompt = {
        id: message.id,
        model: message.model?.modelID,
        parts: typed.map(({ type, text, prompt, ignored }) => ({ type, text, prompt, ignored })),
      };
      // The calls that are running belong to the prompt before.
      if (session.busy) return void session.queued.push(prompt);
      const text = await tell(session, "prompt", prompt);
      if (!text) return;
      // Parts are ordered by id.
      const id = `${
        parts
          .map((part) => part.id)
          .sort()
          .at(-1) ?? "prt_"
      }z`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    "chat.params": guarded(({ sessionID, agent, model, message }, { maxOutputTokens }) => {
      // Titles and summaries may come from another model.
      if (agent !== message.agent || !sessions.has(sessionID)) return;
      const limits = { ...model.limit, reply: maxOutputTokens, compaction: config?.compaction };
      sessions.get(sessionID).limits = limits;
    }),

    "tool.execute.before": refusing(async ({ sessionID, tool, callID }, { args }) => {
      const session = await meet(sessionID);
      // What a script calls in code mode is not in the transcript. The script's call covers it.
      if (session.calls.has(/^(.+)\/\d+$/.exec(callID)?.[1])) return;
      // For a subagent that a command starts, OpenCode gives the id of the part.
      const part = { tool, callID: session.tasks.get(callID) ?? callID, state: { input: args } };
      const call = { part, began: Date.now() };
      session.calls.set(part.callID, call);
      const refusal = await tell(session, "call", { part });
      call.began = Date.now();
      return refusal;
    }),

    "shell.env": guarded(async ({ sessionID }, { env }) => {
      if (sessionID) env.TURNBACK_OPENCODE_SESSION = await rootOf(sessionID);
    }),

    "experimental.session.compacting": guarded(async ({ sessionID }) => {
      const session = await meet(sessionID);
      session.compacting = session.busy = true;
      await tell(session, "compacting", { automatic: asksForCompaction.get(sessionID) });
    }),

    event: guarded(({ event: { type, properties } }) => {
      const { part, info } = properties;
      if (part?.type === "compaction") asksForCompaction.set(part.sessionID, part.auto);
      const session = sessions.get(properties.sessionID ?? part?.sessionID ?? info?.sessionID);
      if (session) events[type]?.(session, properties);
    }),

    dispose: guarded(async () => {
      const main = [...sessions.values()].filter(({ id, root }) => id === root);
      await Promise.all(main.map((session) => tell(session, "end")));
    }),
  };
};

/** OpenCode fails a call whose hook throws, and tells the model why. Only a refusal may do so. */
function refusing(handler) {
  return async (...parameters) => {
    const refusal = await guarded(handler)(...parameters);
    if (refusal) throw new Error(refusal);
  };
}
