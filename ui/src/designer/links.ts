/** Links are names within options and settings. This finds them, makes them and breaks them. */

import { at, keysOf, type Value } from "../values";
import { type Entry, type Sheet, type Slot, valueAt, withEntry, withSlot } from "./draft";
import type { Kinds } from "./kinds";

export const MAIN = "main";
export const REJECTS = "rejects";
/** The inlet for a step's main input, and for all that triggers a task. */
export const INPUT = "from";
/** The port of a task that has failed. */
export const FAILED = "failed";

export const TRIGGERS = ["after", "on_error", "then", "otherwise"];

export interface Link {
  id: string;
  source: Entry;
  port: string;
  target: Entry;
  inlet: string;
  /** The entry that names the other, where it does, and by what text. */
  holder: Entry;
  slot: Slot;
  text: string;
}

export const streamOf = (name: string, port: string) => (port === MAIN ? name : `${name}.${port}`);

export function linksOf(sheet: Sheet, kinds: Kinds): Link[] {
  const named = new Map(sheet.entries.map((entry) => [entry.name, entry]));
  return sheet.entries.flatMap((holder) =>
    (sheet.level === "flow" ? streamSlots(holder, kinds) : triggerSlots(holder)).flatMap((slot) => {
      const text = valueAt(holder, slot) as string;
      const ends = sheet.level === "flow" ? streamEnds : triggerEnds;
      const found = ends(holder, String(slot[1]), text, named);
      return found
        ? [{ id: JSON.stringify([holder.id, ...slot]), holder, slot, text, ...found }]
        : [];
    }),
  );
}

function streamSlots(step: Entry, kinds: Kinds): Slot[] {
  const sides = kinds.streamsIn([kinds.get(step.kind).schema], step.options);
  const main: Slot[] = typeof at(step.settings, INPUT) === "string" ? [["settings", INPUT]] : [];
  return [...main, ...sides.map((path): Slot => ["options", ...path])];
}

export function triggerSlots(task: Entry): Slot[] {
  return TRIGGERS.flatMap((key): Slot[] => {
    const names = at(task.settings, key);
    if (typeof names === "string") return [["settings", key]];
    const items = Array.isArray(names) ? [...names.entries()] : [];
    return items
      .filter(([, name]) => typeof name === "string")
      .map(([index]) => ["settings", key, index]);
  });
}

/** A step's own name may hold a dot. */
export function splitStream(text: string, isName: (name: string) => boolean): [string, string] {
  const dot = text.lastIndexOf(".");
  return isName(text) || dot < 0 ? [text, MAIN] : [text.slice(0, dot), text.slice(dot + 1)];
}

function streamEnds(target: Entry, inlet: string, text: string, named: Map<string, Entry>) {
  const [name, port] = splitStream(text, (each) => named.has(each));
  const source = named.get(name);
  return source && { source, port, target, inlet };
}

const taskIn = (trigger: string) => trigger.replace(/\/.*/, "");

function triggerEnds(holder: Entry, key: string, text: string, named: Map<string, Entry>) {
  const other = named.get(taskIn(text));
  const port = key === "after" || key === "then" ? MAIN : FAILED;
  const [source, target] =
    key === "after" || key === "on_error" ? [other, holder] : [holder, other];
  return source && target && { source, port, target, inlet: INPUT };
}

/** Whether a job's tasks say where to go on, in place of what they come after. */
export function hasRoutes(sheet: Sheet): boolean {
  return sheet.entries.some((task) =>
    keysOf(task.settings).some((key) => ["then", "otherwise"].includes(key)),
  );
}

/** Where a link may end: the main input, and the options that need a stream or have one. */
export function inletsOf(entry: Entry, links: Link[], kinds: Kinds): string[] {
  const { role, schema } = kinds.get(entry.kind);
  const used = links.filter((link) => link.target === entry).map((link) => link.inlet);
  const wanted = Object.entries(schema.properties ?? {})
    .filter(([name, option], index) => {
      const holding = kinds.holding(option);
      return holding && (schema.required?.includes(name) || holding.as === "named" || index === 0);
    })
    .map(([name]) => name);
  return [...new Set([...(role === "source" ? [] : [INPUT]), ...wanted, ...used])];
}

export interface Ends {
  source: Entry;
  port: string;
  target: Entry;
  inlet: string;
}

export function linked(sheet: Sheet, { source, port, target, inlet }: Ends, kinds: Kinds): Sheet {
  if (sheet.level === "job") {
    const [holder, other] = hasRoutes(sheet) ? [source, target] : [target, source];
    const [ok, failed] = hasRoutes(sheet) ? ["then", "otherwise"] : ["after", "on_error"];
    const slot: Slot = ["settings", port === MAIN ? ok : failed];
    return withEntry(sheet, holder.id, (task) =>
      withListed(withoutLost(task, sheet), slot, other.name),
    );
  }
  const stream = streamOf(source.name, port);
  const holding = kinds.holding(kinds.get(target.kind).schema.properties?.[inlet]);
  return withEntry(sheet, target.id, (step) => {
    if (inlet === INPUT) return withSlot(step, ["settings", INPUT], stream);
    if (holding?.as === "list") return withListed(step, ["options", inlet], stream);
    if (holding?.as !== "named") return withSlot(step, ["options", inlet], stream);
    const keys = keysOf(at(step.options, inlet));
    const unlinked = keys.find((key) => !at(step.options, inlet, key, ...holding.under));
    const key = unlinked ?? freeName(stream.replace(/[^\p{L}\d_]+/gu, "_"), keys);
    return withSlot(step, ["options", inlet, key, ...holding.under], stream);
  });
}

/** A handler whose task was deleted names it only until it gets another trigger. */
function withoutLost(task: Entry, job: Sheet): Entry {
  const slot: Slot = ["settings", "on_error"];
  const [text, ...more] = [valueAt(task, slot)].flat();
  const isLost =
    typeof text === "string" &&
    more.length === 0 &&
    !job.entries.some(({ name }) => name === taskIn(text));
  return isLost ? withSlot(task, slot, undefined) : task;
}

function withListed(entry: Entry, slot: Slot, name: string): Entry {
  const listed: Value[] = [valueAt(entry, slot) ?? []].flat();
  return listed.includes(name)
    ? entry
    : withSlot(entry, slot, listed.length ? [...listed, name] : name);
}

export function freeName(wanted: string, taken: string[]): string {
  const stem = wanted.replace(/_\d+$/, "");
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${stem}_${number}`;
  return name;
}

/** Each link gets the text that `change` gives for it, or with none is broken. */
export function relinked(
  sheet: Sheet,
  links: Link[],
  change: (link: Link) => string | undefined,
): Sheet {
  // From the last, as taking an item out of a list moves those after it.
  return links.reduceRight(
    (result, link) =>
      withEntry(result, link.holder.id, (entry) =>
        withSlot(entry, link.slot, change(link) ?? (link.slot.at(-1) === "then" ? [] : undefined)),
      ),
    sheet,
  );
}

/** The entry, and all that its rows or triggers lead to. */
export function reachedFrom(links: Link[], from: Entry): Set<Entry> {
  const reached = new Set([from]);
  for (const entry of reached) {
    for (const link of links) if (link.source === entry) reached.add(link.target);
  }
  return reached;
}
