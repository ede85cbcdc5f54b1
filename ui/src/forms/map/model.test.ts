import { expect, test } from "vitest";

import { at, type Mapping } from "../../values";
import { parsed } from "../yamlText";
import {
  columnsOf,
  isEditable,
  withColumns,
  withKeyPair,
  withLookupNamed,
  withMapped,
  withUsesRenamed,
} from "./model";

const mapOf = (text: string) => parsed(text) as Mapping;
const withOut = (out: string) => mapOf(`{lookups: {p: {table: t}}, outputs: {out: ${out}}}`);

test.each([
  ["{}", ["id", "p.unit cost"], "{columns: [id, p.unit cost]}"],
  ["{columns: [id]}", ["id"], "{columns: [id]}"],
  ["{columns: [id]}", ["p.id"], "{columns: {id: id, p_id: p.id}}"],
  ["{columns: {n: 1.50}}", ["order"], `{columns: {n: 1.50, order: '"order"'}}`],
  ["{columns: {id: null, n: n}}", ["p.id"], "{columns: {id: p.id, n: n}}"],
  ["{columns: '${all}'}", ["id"], "{columns: '${all}'}"],
  [`{columns: {n: '"p.id"'}}`, ["p.id"], `{columns: {n: '"p.id"'}}`],
  ["{columns: [2024]}", ["id"], "{columns: [2024, id]}"],
])("%s with %s mapped", (out, sources, expected) => {
  expect(withMapped(withOut(out), "out", sources)).toEqual(withOut(expected));
});

test("a list of names is shown as expressions, and written back as it was", () => {
  const map = withOut("{columns: [p.each, unit price, 'null', a.b]}");
  const columns = columnsOf(map, "out");
  expect(columns).toEqual(
    parsed(`{each: p.each, unit price: '"unit price"', 'null': '"null"', a.b: a.b}`),
  );
  expect(withColumns(map, "out", columns)).toEqual(map);
});

test.each([
  ["{}", "a", "a", "a"],
  ["{key: a}", "b", "b", "[a, b]"],
  ["{key: a}", "b", "c", "{a: a, b: c}"],
  ["{key: {a + 1: x}}", "b", "b", "{a + 1: x, b: b}"],
])("the lookup %s with the key %s = %s", (lookup, mine, theirs, expected) => {
  const map = withKeyPair(mapOf(`lookups: {p: ${lookup}}`), "p", mine, theirs);
  expect(at(map, "lookups", "p", "key")).toEqual(parsed(expected));
});

test("a renamed lookup is followed everywhere", () => {
  const named = (p: string) =>
    mapOf(`
      lookups: {${p}: {table: p, key: p}, b: {key: {${p}.id: p.id}}, c: {key: [${p}.id]}}
      variables: {v: ${p}.n || 'p.n' || pp.n || p, w: ${p}."unit cost"}
      outputs: {a: {condition: ${p}.n > 1, columns: [${p}.unit cost]}, b: {columns: {p: ${p}.n}}}`);
  expect(withLookupNamed(named("p"), "p", "price")).toEqual(named("price"));
});

test("a renamed variable is followed by what comes after it, and outputs keep their names", () => {
  const map = mapOf(`
    variables: {a: n, total: n + 1, b: n}
    outputs: {x: {condition: n > 1, columns: [n]}, y: {takes: misses, columns: [n]}}`);
  expect(withUsesRenamed(map, "n", "total")).toEqual(
    mapOf(`
    variables: {a: n, total: n + 1, b: total}
    outputs: {x: {condition: total > 1, columns: {n: total}}, y: {takes: misses, columns: [n]}}`),
  );
});

test("a map of another shape is left to the plain form", () => {
  const maps = [
    "{}",
    "outputs: {a: null}",
    "outputs: [a]",
    "lookups: {p: t}",
    "outputs: {1: {}, '1': {}}",
  ];
  expect(maps.map(mapOf).map(isEditable)).toEqual([true, true, false, false, false]);
});
