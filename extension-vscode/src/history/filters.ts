// The History view's filter buttons, and the question that each one asks. Facets and groupings
// are the server's: a new one needs no change here.

import { basename, relative } from "node:path";
import type { Choice, Facet, History, HistoryFilter } from "../protocol";
import { askLine, choose, chooseMany } from "../questions";
import { pickFolder, workspaceFolders } from "../server/folders";
import { askPath } from "./paths";
import type { Chip } from "./page-messages";

export interface Query {
  folder: string;
  filter: HistoryFilter & Record<string, string | string[] | boolean | undefined>;
  group?: string;
}

export type Offer = Pick<History, "facets" | "groupings">;

export interface Control extends Chip {
  change: () => Query | Promise<Query>;
}

const DATES =
  "Such as 2026-03-01, 2026-03-01 14:30, yesterday or 12h. Leave it empty for no limit.";

export function controls(query: Query, { facets, groupings }: Offer): Control[] {
  const offered = (name: string): boolean => facets.some((facet) => facet.name === name);
  // These can be set without the server's choices, and must then be seen and cleared too.
  const dates: Facet = { name: "since", label: "Date", multiple: false, choices: [] };
  const session: Facet = { name: "session", label: "Session", multiple: true, choices: [] };
  const all = [
    ...facets,
    ...(offered("since") ? [] : [dates]),
    ...(offered("session") || !query.filter.session ? [] : [session]),
  ];
  return [
    ...(workspaceFolders().length > 1 ? [folderControl(query)] : []),
    ...all.map((facet) => (facet.name === "since" ? dateControl : facetControl)(query, facet)),
    ...(offered("file") ? [] : [fileControl(query)]),
    groupControl(query, groupings),
    {
      id: "all",
      label: "Show Everything",
      active: query.filter.all === true,
      toggle: true,
      change: () => narrow(query, { all: query.filter.all ? undefined : true }),
    },
  ];
}

export function isFiltered({ filter }: Query): boolean {
  return Object.values(filter).some(Boolean);
}

export function narrow(query: Query, fields: Query["filter"]): Query {
  return { ...query, filter: { ...query.filter, ...fields } };
}

function chip(id: string, name: string, values: string[]): Chip {
  const active = values.length > 0;
  return { id, label: active ? `${name}: ${values.join(", ")}` : name, active };
}

function labelOf(choices: Choice[], value: string): string {
  return choices.find((choice) => choice.value === value)?.label ?? value;
}

function facetControl(query: Query, { name, label, multiple, choices }: Facet): Control {
  const chosen = [query.filter[name] ?? []].flat().map(String);
  // A chosen value stays in the list when the server no longer offers it, so it can be unticked.
  const values = new Set([...choices.map(({ value }) => value), ...chosen]);
  const from = [...values].map((value) => ({ value, label: labelOf(choices, value) }));
  const labels = chosen.map((value) => labelOf(choices, value));
  return {
    ...chip(`facet ${name}`, label, labels),
    async change() {
      if (!multiple) {
        const any = { label: "Any", value: undefined };
        const value = await choose<string | undefined>(label, "Show only", [any, ...from]);
        return narrow(query, { [name]: value });
      }
      const boxes = from.map((choice) => ({ ...choice, picked: chosen.includes(choice.value) }));
      const ticked = await chooseMany(label, "Show only these. Tick none to show all.", boxes);
      return narrow(query, { [name]: ticked.length > 0 ? ticked : undefined });
    },
  };
}

function dateControl(query: Query, { label, choices }: Facet): Control {
  const { since, until } = query.filter;
  const preset = choices.find(({ value }) => value === since && until === undefined);
  const range =
    preset?.label ?? [since && `from ${since}`, until && `to ${until}`].filter(Boolean).join(" ");
  const askDate = async (title: string, value?: string): Promise<string | undefined> =>
    (await askLine({ title, prompt: DATES, value })).trim() || undefined;
  return {
    ...chip("dates", label, range ? [range] : []),
    async change() {
      const answer = await choose<string | null | undefined>(label, "Show only", [
        { label: "Any Time", value: undefined },
        ...choices,
        { label: "Custom Range…", value: null },
      ]);
      if (answer !== null) return narrow(query, { since: answer, until: undefined });
      return narrow(query, {
        since: await askDate("From (1/2)", since),
        until: await askDate("To (2/2)", until),
      });
    },
  };
}

function fileControl(query: Query): Control {
  const { folder, filter } = query;
  const paths = (filter.file ?? []).map((path) => relative(folder, path) || ".");
  return {
    ...chip("file", "File", paths),
    async change() {
      const prompt = "A file or folder, which may be gone by now. Leave it empty for all.";
      const path = await askPath(folder, { title: "File", prompt }, filter.file?.[0]);
      return narrow(query, { file: path === undefined ? undefined : [path] });
    },
  };
}

function groupControl(query: Query, groupings: Choice[]): Control {
  const { group = "none" } = query;
  return {
    ...chip("group", "Group", group === "none" ? [] : [labelOf(groupings, group)]),
    change: async () => ({ ...query, group: await choose("Group", "Group events by", groupings) }),
  };
}

function folderControl({ folder, group }: Query): Control {
  const name = workspaceFolders().find(({ path }) => path === folder)?.name;
  return {
    ...chip("folder", "Folder", [name ?? basename(folder)]),
    // Lanes, sessions and files are one project's, so the filter does not carry over.
    change: async () => ({ folder: await pickFolder(), filter: {}, group }),
  };
}
