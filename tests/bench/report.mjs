// Figures, and the Markdown tables that hold them.

const WAYS = ["command line", "protocol", "VS Code"];

export class Report {
  #targets = [];
  #others = [];
  #features = new Map();

  /** `ratios` are those of `atLeast` and `atMost`. One whose peer did not run has no verdict. */
  target(measure, ours, peers, ...ratios) {
    const known = ratios.filter(({ value }) => !Number.isNaN(value));
    const results = known.map(({ text, holds }) => (holds ? text : `**missed:** ${text}`));
    const goals = ratios.map(({ goal }) => goal);
    this.#targets.push([measure, ours, peers, results.join("; "), goals.join("; ")]);
  }

  other(measure, result) {
    this.#others.push([measure, result]);
  }

  /** Call it for the small size first, and then for the large one. */
  feature(name, way, result) {
    if (!this.#features.has(name)) this.#features.set(name, new Map());
    const ways = this.#features.get(name);
    ways.set(way, [...(ways.get(way) ?? []), result]);
  }

  toString() {
    const table = (header, rows) =>
      [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
    return [
      table(["Measure", "Turnback", "Beside it", "Result", "Target"], this.#targets),
      table(["Measure", "Result"], this.#others),
      table(
        ["Feature: small; large", "Command line", "Protocol", "VS Code"],
        [...this.#features].map(([name, ways]) => [
          name,
          ...WAYS.map((way) => ways.get(way)?.join("; ") ?? ""),
        ]),
      ),
    ].join("\n\n");
  }
}

/** `words` follow the number, as in "x faster than git". */
export function atLeast(goal, value, words) {
  return { value, holds: value >= goal, text: round(value) + words, goal: `${goal}x or more` };
}

export function atMost(goal, value, words, unit = "x") {
  return {
    value,
    holds: value <= goal,
    text: round(value) + words,
    goal: `${goal}${unit} or less`,
  };
}

export function quantile(samples, share) {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1];
}

export const median = (samples) => quantile(samples, 0.5);

export function time(milliseconds) {
  if (milliseconds === undefined) return "not run";
  return milliseconds < 1000 ? `${round(milliseconds)} ms` : `${round(milliseconds / 1000)} s`;
}

export const spread = (samples) => `${time(median(samples))}, p99 ${time(quantile(samples, 0.99))}`;

export function size(bytes) {
  if (bytes === undefined) return "not run";
  return bytes < 1e6 ? `${round(bytes / 1e3)} KB` : `${round(bytes / 1e6)} MB`;
}

export const count = (number) => number.toLocaleString("en");

function round(value) {
  return count(Number(value.toFixed(value < 1 ? 2 : value < 20 ? 1 : 0)));
}
