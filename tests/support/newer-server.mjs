// Stands between the real server and the extension, and adds what a later server might send: values
// that this version has never heard of. It touches only History, and events that say "future".

function extend(result) {
  if (result?.facets) {
    const choices = [{ value: "calm", label: "Calm" }];
    result.facets.push({ name: "mood", label: "Mood", multiple: true, choices });
  }
  const future = (event) => event?.label?.includes("future");
  for (const event of [...(result?.events ?? []), result?.event].filter(future)) {
    Object.assign(event, { type: "omen", icon: "comet", lane: { ...event.lane, colour: "teal" } });
  }
  // A real backlog is gone too soon to be looked at.
  if (result?.events?.some((event) => future(event) && event.markedLabel.length > 0))
    result.pending = 7;
  if (!future(result?.event)) return;

  const empty = { facts: [], bar: [], text: null, files: [], patch: null, events: [] };
  const rows = [
    { left: "same", right: "same", changed: false },
    { left: "before", right: "after", changed: true },
    { left: null, right: "extra", changed: true },
  ];
  result.sections.push({ ...empty, title: "Two Sides", rows, collapsed: true });
  const action = (kind, label, disabled, request = null) => {
    const subject = { session: null, checkpoint: null, before: false };
    return { action: { kind, label, disabled }, ...subject, request };
  };
  const input = { prompt: "A name for the mark", value: "Suggested", field: "message" };
  const mark = { method: "turnback/mark", params: {}, confirm: "It will be kept.", input };
  result.actions = [
    action("teleport", "Teleport", null),
    action("request", "Foresee", "The stars are not right"),
    ...result.actions,
    action("request", "Leave a Mark…", null, mark),
  ];
}

let unread = Buffer.alloc(0);
for await (const chunk of process.stdin) {
  unread = Buffer.concat([unread, chunk]);
  for (let gap; (gap = unread.indexOf("\r\n\r\n")) >= 0;) {
    const end = gap + 4 + Number(/Content-Length: (\d+)/i.exec(unread.subarray(0, gap))[1]);
    if (unread.length < end) break;
    const message = JSON.parse(unread.subarray(gap + 4, end));
    unread = unread.subarray(end);
    extend(message.result);
    const body = JSON.stringify(message);
    process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }
}
