/** A file as the designer edits it. The server spells out every name and link, and puts them back. */

import { at, isSpelt, type Mapping, type Path, type Value, withValue } from "../values";

export type Level = "flow" | "job";

/** A step or a task. */
export interface Entry {
  /** Stays when it is renamed. */
  id: string;
  name: string;
  kind: string;
  options: Mapping;
  settings: Mapping;
  /** Its place in the file as that was opened. */
  origin: number | null;
  /** The steps or tasks that are written within a task. */
  inner: Entry[] | null;
}

export interface Draft {
  level: Level;
  settings: Mapping;
  entries: Entry[];
}

/** What one canvas shows: the draft, or what is within one of its tasks. */
export type Sheet = Draft;

export interface Point {
  x: number;
  y: number;
}

export function withEntry(sheet: Sheet, id: string, change: (entry: Entry) => Entry): Sheet {
  return { ...sheet, entries: sheet.entries.map((each) => (each.id === id ? change(each) : each)) };
}

/** A value of an entry's. */
export type Slot = ["options" | "settings", ...Path];

export function valueAt(entry: Entry, [part, ...path]: Slot): Value | undefined {
  return at(entry[part], ...path);
}

export function withSlot(entry: Entry, [part, ...path]: Slot, value: Value | undefined): Entry {
  return { ...entry, [part]: withValue(entry[part], path, value) };
}

export function positionOf(entry: Entry): Point | undefined {
  const [x = NaN, y = NaN] = [0, 1]
    .map((axis) => at(entry.settings, "position", axis))
    .map((value) => (isSpelt(value) ? Number(value.yaml) : NaN));
  return Number.isFinite(x + y) ? { x, y } : undefined;
}

export function withPosition(entry: Entry, point: Point | undefined): Entry {
  const position = point && [point.x, point.y].map((each) => ({ yaml: String(Math.round(each)) }));
  return withSlot(entry, ["settings", "position"], position);
}

/** The entries, each with an id, which the server does not give. */
export function identified(entries: Entry[]): Entry[] {
  return entries.map((each) => ({
    ...each,
    id: each.name,
    inner: each.inner && identified(each.inner),
  }));
}
