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
import { endsDeleted } from "./ends";
import { Kinds } from "./kinds";
import { FAILED, INPUT, linked, linksOf, MAIN } from "./links";
import { sheetAt, withSheet } from "./nesting";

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
  [{ a: {}, b: { after: "a" }, c: { on_error: "b" } }, "a {} c {on_error: b}"],
  [{ a: {}, b: {}, c: { on_error: ["a", "b/s"] } }, "a {} c {on_error: a}"],
  [{ a: {}, b: {}, c: { after: "a", on_error: "b" } }, "a {} c {after: a}"],
  [{ b: {}, c: { on_error: ["b/s", "b/t"] } }, "c {on_error: b/t}"],
  [{ b: { then: "d", otherwise: "c" }, c: { then: [] }, d: {} }, "d {} c {then: []}"],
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

test("a handler whose task was deleted stops naming it once it is linked to another", () => {
  const job = removed(jobOf({ a: {}, b: {}, c: { on_error: "b" } }), ["b"], tasks);
  const [source, target] = job.entries as [Entry, Entry];
  const sheet = linked(job, { source, port: FAILED, target, inlet: INPUT }, tasks);
  expect(written(sheet)).toBe("a {} c {on_error: a}");
});

test("deleting the start of a job with routes is told of", () => {
  const job = jobOf({ a: { then: [], otherwise: "b" }, b: { then: [] }, c: { then: [] } });
  expect(endsDeleted(job, removed(job, ["c"], tasks), tasks)).toEqual([]);
  expect(endsDeleted(job, removed(job, ["a"], tasks), tasks)).toEqual([
    "This job started at a. It now starts at b.",
  ]);
});

test("triggers and counts follow a new name of a step within a task", () => {
  const counts = mappingOf({ x: "a", y: "a.rejects", z: "a.csv", w: "a/inner" });
  const load = { ...entry("load", "flow", { counts }), inner: flow.entries };
  const other = { ...entry("other", "flow", { counts: mappingOf({ x: "a" }) }), inner: [a] };
  const told = entry("told", "log", { after: ["load/a", "other/a"], on_error: "load/a.csv" });
  const job = sheetOf("job", { ...entry("group", "job"), inner: [load, other, told] });
  const changed = withSheet(job, ["group", "load"], renamed(flow, a, "b", steps));
  expect(written(sheetAt(changed, ["group"]) as Sheet)).toBe(
    "load {counts: {x: b, y: b.rejects, z: a.csv, w: b/inner}} other {counts: {x: a}} " +
      "told {after: [load/b, other/a], on_error: load/a.csv}",
  );
});

/** Each step with its input. Those that start with `new` are not yet in the file. */
const subflowOf = (inputs: Record<string, string>): Sheet => ({
  level: "flow",
  settings: mappingOf({}),
  entries: [
    entry("in", "incoming"),
    ...Object.entries(inputs).map(([name, from]) => ({
      ...entry(name, "sort", { from }),
      origin: name.startsWith("new") ? null : 0,
    })),
  ],
});

test.each<[Record<string, string>, string, string | undefined]>([
  [{ a: "in", b: "a" }, "{}", "a"],
  [{ a: "in", side: "a.rejects", b: "a" }, "{outputs: {main: a}}", "a"],
  [{ a: "in", b: "a.otherwise" }, "{outputs: {main: a.otherwise}}", "a.otherwise"],
  [{ a: "in", b: "" }, "{outputs: {main: b}}", undefined],
  [{ b: "in", c: "b" }, "{}", undefined],
  [{ side: "in", b: "in", new: "b" }, "{outputs: {main: new}}", undefined],
])("a subflow's result goes to the input of its deleted step: %j", (inputs, settings, now) => {
  const saved = subflowOf(inputs);
  const sheet = removed(saved, ["b"], steps);
  expect(yamlOf(sheet.settings)).toBe(settings);
  expect(endsDeleted(saved, sheet, steps)).toEqual(
    now ? [`This subflow's result was the rows of b. It is now those of ${now}.`] : [],
  );
});

test("a subflow's result stays with the first output of its last step when that moves down", () => {
  const sheet = subflowOf({ map: "in" });
  const changed = withPortRenamed(sheet, sheet.entries[1] as Entry, [MAIN, "first"], steps);
  expect(yamlOf(changed.settings)).toBe("{outputs: {main: map.first}}");
});
