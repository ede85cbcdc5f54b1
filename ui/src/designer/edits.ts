/** What a user can do to a sheet. Each gives a new one. */

import { at, EMPTY, keysOf, withValue } from "../values";
import { type Entry, type Point, type Sheet, withEntry, withPosition } from "./draft";
import { keepingResult, withStartPassedOn } from "./ends";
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
import { closedOver, linkedLike, putInto } from "./triggers";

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
  port = MAIN,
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
  if (!("holder" in beside)) return linked(grown, { source: beside, port, ...into }, kinds);
  if (sheet.level === "job") return putInto(grown, entry, beside);
  return relinked(linked(grown, { ...beside, ...into }, kinds), [beside], () => entry.name);
}

export function openInlet(entry: Entry, links: Link[], kinds: Kinds): string | undefined {
  const isTaken = (inlet: string) =>
    links.some((link) => link.target === entry && link.inlet === inlet);
  const options = kinds.get(entry.kind).schema.properties;
  return inletsOf(entry, links, kinds).find(
    (inlet) => !isTaken(inlet) || (kinds.holding(options?.[inlet])?.as ?? "one") !== "one",
  );
}

/** What read a step that is taken out of a chain reads what that one did. So with tasks. */
export function removed(sheet: Sheet, ids: string[], kinds: Kinds): Sheet {
  return keepingResult(sheet, kinds, (whole) =>
    ids.reduce((rest, id) => withoutOne(rest, id, kinds), whole),
  );
}

function withoutOne(sheet: Sheet, id: string, kinds: Kinds): Sheet {
  const entry = sheet.entries.find((each) => each.id === id);
  if (!entry) return sheet;
  const links = linksOf(sheet, kinds);
  const input = links.find((link) => link.target === entry && link.slot[1] === INPUT);
  const uses = links.filter((link) => namedBy(link) === entry);
  const mended =
    sheet.level === "job"
      ? closedOver(withStartPassedOn(sheet, entry), entry, uses)
      : redirected(sheet, entry, kinds, (_, port) => (port === MAIN ? input?.text : undefined));
  return { ...mended, entries: mended.entries.filter((each) => each.id !== id) };
}

/** Why an entry cannot have that name, if it cannot. */
export function objection(
  sheet: Sheet,
  entry: Entry,
  name: string,
  kinds: Kinds,
): string | undefined {
  if (name === entry.name) return;
  if (namesIn(sheet).includes(name)) return "Another has that name.";
  if (sheet.level === "job" && name.includes("/")) return "A task's name cannot hold a slash.";
  if (linksOf(sheet, kinds).some((link) => link.text === name)) return "An output has that name.";
}

export function renamed(sheet: Sheet, entry: Entry, name: string, kinds: Kinds): Sheet {
  const followed = redirected(sheet, entry, kinds, (text) => name + text.slice(entry.name.length));
  return withEntry(followed, entry.id, (each) => ({ ...each, name }));
}

export function withPortRenamed(
  sheet: Sheet,
  step: Entry,
  [from, to]: [string, string],
  kinds: Kinds,
): Sheet {
  const change = (text: string, port: string) => (port === from ? streamOf(step.name, to) : text);
  return keepingResult(sheet, kinds, (whole) => redirected(whole, step, kinds, change));
}

/** Change each text that names the entry: in links, and in the `outputs` of a subflow. */
function redirected(
  sheet: Sheet,
  entry: Entry,
  kinds: Kinds,
  change: (text: string, port: string) => string | undefined,
): Sheet {
  let { settings } = sheet;
  for (const output of keysOf(at(settings, "outputs"))) {
    const text = at(settings, "outputs", output);
    if (typeof text !== "string") continue;
    const [name, port] = splitStream(text, (each) => namesIn(sheet).includes(each));
    // One that has lost its stream stays for the check to find: without it, the last step would do.
    if (name === entry.name)
      settings = withValue(settings, ["outputs", output], change(text, port) ?? text);
  }
  const uses = linksOf(sheet, kinds).filter((link) => namedBy(link).id === entry.id);
  return relinked({ ...sheet, settings }, uses, (link) => change(link.text, link.port));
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
  if (sheet.level === "job") copies = linkedLike(sheet, copies, kinds);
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
