// The project's history, as `turnback history --json` prints it.

/** The labels of one type's events, the oldest first. */
export async function labels(sandbox, type) {
  const { events } = await sandbox.turnback("history", "--type", type);
  return events.map(({ label }) => label).reverse();
}

/** The newest event of a type in full, with its facts and its sections by their names. */
export async function newestDetail(sandbox, type) {
  const { events } = await sandbox.turnback("history", "--type", type);
  const { facts, sections } = await sandbox.turnback("event", events[0].id);
  return {
    facts: Object.fromEntries(facts.map(({ label, value }) => [label, value])),
    sections: Object.fromEntries(sections.map((section) => [section.title, section])),
  };
}
