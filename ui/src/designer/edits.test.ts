import { expect, test } from "vitest";

import type { Catalogue, Kind, Schema } from "../catalogue";
import { mappingOf, type Value, yamlOf } from "../values";
import type { Entry, Level, Sheet } from "./draft";
import {
  added,
  excerpt,
  newEntry,
  objection,
  pasted,
  removed,
  renamed,
  withPortRenamed,
} from "./edits";
import { Kinds } from "./kinds";
import { FAILED, INPUT, linked, linksOf, MAIN } from "./links";

const stream = { type: "string", format: "stream" };
const kind = (kind: string, properties: Record<string, Schema> = {}, role = "transform") =>
  ({ kind, role, schema: { properties } }) as Kind;
const catalogue = {
  steps: [
    kind("read", {}, "source"),
    kind("union", { others: { anyOf: [stream, { items: stream }] } }),
    kind("map", { lookups: { additionalProperties: { $ref: "#/$defs/Lookup" } } }),
  ],
  tasks: [],
  $defs: { Lookup: { properties: { table: stream, key: { type: "string" } } } },
} as unknown as Catalogue;
const steps = new Kinds(catalogue, "flow");
const tasks = new Kinds(catalogue, "job");

type Values = Record<string, Value>;
const entry = (name: string, kind: string, settings: Values = {}, options: Values = {}): Entry => ({
  id: name,
  name,
  kind,
  settings: mappingOf(settings),
  options: mappingOf(options),
  origin: 0,
  inner: null,
});
const sheetOf = (level: Level, ...entries: Entry[]): Sheet => ({
  level,
  entries,
  settings: mappingOf({ outputs: mappingOf({ bad: "a.rejects" }) }),
});
const drawn = (sheet: Sheet) =>
  linksOf(sheet, sheet.level === "flow" ? steps : tasks).map(
    ({ source, port, target }) => `${source.name}:${port}>${target.name}`,
  );

const a = entry("a", "read");
const dotted = entry("a.csv", "read");
const sort = entry("sort", "sort", { from: "a" });
const union = entry("union", "union", { from: "sort" }, { others: ["a.rejects", "a.csv", "a"] });
const map = entry(
  "map",
  "map",
  { from: "union" },
  { lookups: mappingOf({ x: mappingOf({ table: "a", key: "a" }) }) },
);
const flow = sheetOf("flow", a, dotted, sort, union, map);

test("links follow a new name, and text that only looks like it stays", () => {
  const sheet = renamed(flow, a, "b", steps);
  expect(sheet.entries.slice(3).map(({ options }) => yamlOf(options))).toEqual([
    "{others: [b.rejects, a.csv, b]}",
    "{lookups: {x: {table: b, key: a}}}",
  ]);
  expect(yamlOf(sheet.settings)).toBe("{outputs: {bad: b.rejects}}");
});

test("a chain closes over a step that is deleted, and other links to it go", () => {
  expect(drawn(removed(flow, ["sort", "union"], steps))).toEqual(["a:main>map", "a:main>map"]);
  expect(drawn(removed(flow, ["a"], steps))).toEqual([
    "sort:main>union",
    "a.csv:main>union",
    "union:main>map",
  ]);
});

test("a link into a map becomes a lookup, named so that expressions can use it", () => {
  const sheet = linked(flow, { source: dotted, port: MAIN, target: map, inlet: "lookups" }, steps);
  expect(yamlOf(sheet.entries[4]?.options ?? null)).toContain("a_csv: {table: a.csv}");
});

test("copies keep the links among them, under new names", () => {
  const sheet = pasted(flow, excerpt(flow, ["sort", "union"], steps), steps);
  expect(drawn(sheet).slice(drawn(flow).length)).toEqual(["sort_2:main>union_2"]);
  expect(sheet.entries.slice(5).map(({ origin }) => origin)).toEqual([null, null]);
});

test.each([
  ["triggers", {}, { on_error: "a" }],
  ["routes", { then: [], otherwise: "b" }, { then: [] }],
])("a task goes into a link of a job with %s", (_, first, second) => {
  const job = sheetOf("job", entry("a", "log", first), entry("b", "log", second));
  const sheet = added(job, newEntry(job, "wait"), linksOf(job, tasks)[0], tasks);
  expect(drawn(sheet).sort()).toEqual([`a:${FAILED}>wait`, "wait:main>b"]);
});

test("a source that is added beside a step fills its open input", () => {
  const alone = entry("union", "union");
  const sheet = added(sheetOf("flow", alone), newEntry(flow, "read"), alone, steps);
  expect(linksOf(sheet, steps).map(({ inlet }) => inlet)).toEqual([INPUT]);
});

const jobOf = (settings: Record<string, Values>) =>
  sheetOf("job", ...Object.entries(settings).map(([name, its]) => entry(name, "log", its)));
const written = (sheet: Sheet) =>
  sheet.entries.map(({ name, settings }) => `${name} ${yamlOf(settings)}`).join(" ");

test.each<[Record<string, Values>, string]>([
  [{ a: {}, b: { after: "a/s" }, c: { after: ["b"] } }, "a {} c {after: a/s}"],
  [{ a: {}, b: { on_error: "a" }, c: { after: "b" } }, "a {} c {on_error: a}"],
  [{ a: {}, b: { after: "a" }, c: { on_error: "b" } }, "a {} c {}"],
  [{ a: { then: ["b", "d"] }, b: { then: "c" }, c: {}, d: {} }, "a {then: [c, d]} c {} d {}"],
  [{ a: { then: "b" }, b: { then: "a" } }, "a {then: []}"],
])("a job closes over a task that is deleted: %j", (job, left) => {
  expect(written(removed(jobOf(job), ["b"], tasks))).toBe(left);
});

test.each<[Record<string, Values>, string]>([
  [{ a: {}, b: { on_error: "a/s" } }, "a {} b {after: wait} wait {on_error: a/s}"],
  [{ a: { then: ["b", "c"] }, b: {}, c: {} }, "a {then: [wait, c]} b {} c {} wait {then: b}"],
])("a link that a task goes into keeps its step and its turn: %j", (given, grown) => {
  const job = jobOf(given);
  expect(written(added(job, newEntry(job, "wait"), linksOf(job, tasks)[0], tasks))).toBe(grown);
});

test("pasted tasks take on the job's way of linking", () => {
  const routed = jobOf({ a: { then: "b" }, b: { then: [] } });
  const triggered = jobOf({ c: {}, d: { on_error: "c" } });
  expect(written(pasted(triggered, routed.entries, tasks))).toBe(
    "c {} d {on_error: c} a {} b {after: a}",
  );
  expect(written(pasted(routed, triggered.entries, tasks))).toBe(
    "a {then: b} b {then: []} c {then: [], otherwise: d} d {then: []}",
  );
});

test("the outputs of a subflow follow a deleted step and a renamed output", () => {
  const sheet = {
    ...flow,
    settings: mappingOf({ outputs: mappingOf({ x: "sort", y: "map.old" }) }),
  };
  const changed = withPortRenamed(removed(sheet, ["sort"], steps), map, ["old", "new"], steps);
  expect(yamlOf(changed.settings)).toBe("{outputs: {x: a, y: map.new}}");
});

test("a step cannot take the name of an output that is read, and with it the readers", () => {
  expect(objection(flow, sort, "a.rejects", steps)).toBe("An output has that name.");
  expect(objection(flow, sort, "a.txt", steps)).toBeUndefined();
});
