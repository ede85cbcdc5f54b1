/** What a user can do to a sheet. Each gives a new one. */

import { at, EMPTY, keysOf, withValue } from "../values";
import { type Entry, type Point, type Sheet, withEntry, withPosition } from "./draft";
import type { Kinds } from "./kinds";
import {
  freeName,
  INPUT,
  inletsOf,
  type Link,
  linked,
  linksOf,
  MAIN,
  relinked,
  splitStream,
  streamOf,
} from "./links";

const namesIn = (sheet: Sheet) => sheet.entries.map((entry) => entry.name);
const namedBy = (link: Link) => (link.holder === link.target ? link.source : link.target);

export function newEntry(sheet: Sheet, kind: string): Entry {
  const inner = sheet.level === "job" && (kind === "flow" || kind === "job") ? [] : null;
  const name = freeName(kind, namesIn(sheet));
  return {
    id: crypto.randomUUID(),
    name,
    kind,
    options: EMPTY,
    settings: EMPTY,
    origin: null,
    inner,
  };
}

/** It follows the entry beside it, or goes into the link. A source fills an input that is open. */
export function added(
  sheet: Sheet,
  entry: Entry,
  beside: Entry | Link | undefined,
  kinds: Kinds,
): Sheet {
  const grown = { ...sheet, entries: [...sheet.entries, entry] };
  if (!beside) return grown;
  if (kinds.get(entry.kind).role === "source") {
    const inlet = "holder" in beside ? undefined : openInlet(beside, linksOf(sheet, kinds), kinds);
    return inlet
      ? linked(grown, { source: entry, port: MAIN, target: beside as Entry, inlet }, kinds)
      : grown;
  }
  const into = { target: entry, inlet: INPUT };
  if (!("holder" in beside)) return linked(grown, { source: beside, port: MAIN, ...into }, kinds);
  const fed = linked(grown, { ...beside, ...into }, kinds);
  if (sheet.level === "flow") return relinked(fed, [beside], () => entry.name);
  const cut = relinked(
    fed,
    linksOf(fed, kinds).filter(
      (link) =>
        link.source.id === beside.source.id &&
        link.target.id === beside.target.id &&
        link.port === beside.port,
    ),
    () => undefined,
  );
  return linked(cut, { ...beside, source: entry, port: MAIN }, kinds);
}

export function openInlet(entry: Entry, links: Link[], kinds: Kinds): string | undefined {
  const isTaken = (inlet: string) =>
    links.some((link) => link.target === entry && link.inlet === inlet);
  const options = kinds.get(entry.kind).schema.properties;
  return inletsOf(entry, links, kinds).find(
    (inlet) => !isTaken(inlet) || (kinds.holding(options?.[inlet])?.as ?? "one") !== "one",
  );
}

/** What read a step that is taken out of a chain reads what that one did. */
export function removed(sheet: Sheet, ids: string[], kinds: Kinds): Sheet {
  return ids.reduce((rest, id) => {
    const links = linksOf(rest, kinds);
    const input = links.find((link) => link.target.id === id && link.slot[1] === INPUT);
    const uses = links.filter((link) => namedBy(link).id === id);
    const mended = relinked(rest, uses, (link) => (link.port === MAIN ? input?.text : undefined));
    return { ...mended, entries: mended.entries.filter((entry) => entry.id !== id) };
  }, sheet);
}

export function renamed(sheet: Sheet, entry: Entry, name: string, kinds: Kinds): Sheet {
  const uses = linksOf(sheet, kinds).filter((link) => namedBy(link).id === entry.id);
  const follow = (text: string) => name + text.slice(entry.name.length);
  let { settings } = sheet;
  for (const output of keysOf(at(settings, "outputs"))) {
    const text = at(settings, "outputs", output);
    if (
      typeof text === "string" &&
      splitStream(text, (each) => namesIn(sheet).includes(each))[0] === entry.name
    ) {
      settings = withValue(settings, ["outputs", output], follow(text));
    }
  }
  const followed = relinked({ ...sheet, settings }, uses, (link) => follow(link.text));
  return withEntry(followed, entry.id, (each) => ({ ...each, name }));
}

export function withPortRenamed(
  sheet: Sheet,
  step: Entry,
  [from, to]: [string, string],
  kinds: Kinds,
): Sheet {
  const uses = linksOf(sheet, kinds).filter(
    (link) => link.source.id === step.id && link.port === from,
  );
  return relinked(sheet, uses, () => streamOf(step.name, to));
}

/** Copies get names and ids of their own, and keep the links among them. */
export function pasted(sheet: Sheet, copied: Entry[], kinds: Kinds): Sheet {
  let copies: Sheet = { level: sheet.level, settings: EMPTY, entries: copied.map(asNew) };
  for (const copy of copies.entries) {
    if (namesIn(sheet).includes(copy.name)) {
      copies = renamed(
        copies,
        copy,
        freeName(copy.name, [...namesIn(sheet), ...namesIn(copies)]),
        kinds,
      );
    }
  }
  const unplaced = copies.entries.map((entry) => withPosition(entry, undefined));
  return { ...sheet, entries: [...sheet.entries, ...unplaced] };
}

/** The entries to copy, without their links to the rest. */
export function excerpt(sheet: Sheet, ids: string[], kinds: Kinds): Entry[] {
  const outward = linksOf(sheet, kinds).filter((link) => !ids.includes(namedBy(link).id));
  return relinked(sheet, outward, () => undefined).entries.filter((entry) =>
    ids.includes(entry.id),
  );
}

function asNew(entry: Entry): Entry {
  return {
    ...entry,
    id: crypto.randomUUID(),
    origin: null,
    inner: entry.inner?.map(asNew) ?? null,
  };
}

/** With no points, the layout is automatic again. */
export function placed(sheet: Sheet, points: Map<string, Point>): Sheet {
  return {
    ...sheet,
    entries: sheet.entries.map((entry) => withPosition(entry, points.get(entry.id))),
  };
}
