/** Reading and changing the options of a map. What a change is not about stays as it is spelt. */

import type { Column } from "../../parts/RowsTable";
import {
  at,
  EMPTY,
  isMapping,
  keysOf,
  type Mapping,
  type Path,
  textOf,
  type Value,
  withValue,
} from "../../values";
import { isSame } from "../draft";
import { freeName, withKey } from "../grid";
import { isPlain, isScalar, shown } from "../scalars";
import type { Scope } from "../scope";
import { reference, referenced, replaceNames, unquoted, withNames } from "../sqlNames";

export type Part = "lookups" | "variables" | "outputs";

/** Whether it is made of mappings where the editor needs them. */
export function isEditable(map: Mapping): boolean {
  const isGroup = (value?: Value) => value == null || isMapping(value);
  const hasGroups = (part: Part) =>
    keysOf(at(map, part)).every(
      (name, index, names) => names.indexOf(name) === index && isGroup(at(map, part, name)),
    );
  const parts = ["lookups", "variables", "outputs"] as const;
  return (
    parts.every((part) => isGroup(at(map, part))) && hasGroups("lookups") && hasGroups("outputs")
  );
}

export function groupAt(map: Mapping, ...path: Path): Mapping {
  const value = at(map, ...path);
  return isMapping(value) ? value : EMPTY;
}

export function withPart(map: Mapping, part: Part, { pairs }: Mapping): Mapping {
  return withValue(map, [part], pairs.length ? { pairs } : undefined);
}

export function withEntry(map: Mapping, part: Part, stem: string, value: Value): Mapping {
  return withValue(map, [part, freeName(stem, keysOf(at(map, part)))], value);
}

/** As expressions name them: `lookup.column`. */
export function lookupColumns(map: Mapping, lookup: string, scope: Scope): Column[] {
  const columns = scope.streams.get(shown(at(map, "lookups", lookup, "table"))) ?? [];
  return columns.map(({ name, type }) => ({ name: `${lookup}.${name}`, type }));
}

function unqualified(column: string, map: Mapping): string {
  const starts = (name: string) => column.toLowerCase().startsWith(`${name.toLowerCase()}.`);
  const lookup = keysOf(at(map, "lookups")).find(starts);
  return lookup === undefined ? column : column.slice(lookup.length + 1);
}

/** An output's columns, each with its expression, also if they are a list of names. */
export function columnsOf(map: Mapping, output: string): Value | undefined {
  const columns = at(map, "outputs", output, "columns");
  if (!Array.isArray(columns) || !columns.every(isScalar)) return columns;
  return { pairs: columns.map(textOf).map((name) => [unqualified(name, map), reference(name)]) };
}

/** They are written as a list of names if that is wanted, and says the same. */
export function withColumns(
  map: Mapping,
  output: string,
  columns: Value | undefined,
  asList = !isMapping(at(map, "outputs", output, "columns")),
): Mapping {
  const names = (isMapping(columns) ? columns.pairs : []).map(([key, expression]) => {
    const name = isPlain(expression) ? referenced(expression) : undefined;
    return name !== undefined && unqualified(name, map) === key ? name : undefined;
  });
  const isList = asList && names.length > 0 && names.every(isPlain);
  const path = ["outputs", output, "columns"];
  const earlier = [at(map, ...path)].flat().filter(isScalar);
  const asItWas = (name: string) => earlier.find((each) => each && textOf(each) === name) ?? name;
  return withValue(map, path, isList ? names.map(asItWas) : columns);
}

/** The output with these columns too, but for those that it copies already. */
export function withMapped(map: Mapping, output: string, sources: string[]): Mapping {
  const given = columnsOf(map, output) ?? EMPTY;
  if (!isMapping(given)) return map;
  const pairs = [...given.pairs];
  for (const source of sources) {
    if (pairs.some(([, expression]) => isPlain(expression) && isCopyOf(source, expression)))
      continue;
    const [taken, short] = [keysOf({ pairs }), unqualified(source, map)];
    const empty = pairs.findIndex(([key, expression]) => key === short && expression === null);
    const stem = freeName(short, taken) === short ? short : source.replaceAll(".", "_");
    if (empty >= 0) pairs[empty] = [short, reference(source)];
    else pairs.push([freeName(stem, taken), reference(source)]);
  }
  return pairs.length ? withColumns(map, output, { pairs }) : map;
}

function isCopyOf(source: string, expression: string): boolean {
  return unquoted(expression).toLowerCase() === source.toLowerCase();
}

export function withVariable(map: Mapping, source: string, scope: Scope): Mapping {
  const taken = [...keysOf(at(map, "variables")), ...scope.columns.map(({ name }) => name)];
  const name = freeName(unqualified(source, map), taken);
  return withValue(map, ["variables", name], reference(source));
}

/** The lookup's key, with a pair of one of the rows' columns and one of the table's. */
export function withKeyPair(map: Mapping, lookup: string, source: string, column: string): Mapping {
  const path = ["lookups", lookup, "key"];
  const key = at(map, ...path) ?? [];
  if (isMapping(key)) return withValue(map, [...path, source], column);
  const names = [key].flat().filter(isScalar).map(textOf);
  if (source === column) {
    if (names.includes(source)) return map;
    return withValue(map, path, names.length ? [...[key].flat(), source] : source);
  }
  return withValue(map, path, withValue({ pairs: names.map((n) => [n, n]) }, [source], column));
}

/** Renames a lookup, and its columns wherever they are named. */
export function withLookupNamed(map: Mapping, from: string, to: string): Mapping {
  const prefix = `${from.toLowerCase()}.`;
  const renamed = (name: string) =>
    name.toLowerCase().startsWith(prefix) ? to + name.slice(from.length) : undefined;
  const inName = (name: string) => renamed(name) ?? name;
  const inExpression = (text: string) =>
    replaceNames(text, (name) => {
      const other = renamed(name);
      return other && reference(other);
    });
  let changed = withPart(map, "lookups", withKey(groupAt(map, "lookups"), from, to));
  for (const lookup of keysOf(at(changed, "lookups"))) {
    changed = rewritten(changed, ["lookups", lookup, "key"], (key) =>
      isMapping(key)
        ? {
            pairs: key.pairs.map(([mine, theirs]) => [
              isPlain(mine) ? inExpression(mine) : mine,
              theirs,
            ]),
          }
        : texts(key, inName),
    );
  }
  changed = rewritten(changed, ["variables"], (all) => texts(all, inExpression));
  for (const output of keysOf(at(map, "outputs"))) {
    changed = rewritten(changed, ["outputs", output, "condition"], (one) =>
      texts(one, inExpression),
    );
    changed = rewritten(changed, ["outputs", output, "columns"], (all) =>
      texts(all, Array.isArray(all) ? inName : inExpression),
    );
  }
  return changed;
}

/** For a variable that has been renamed: makes what comes after it use its new name. */
export function withUsesRenamed(map: Mapping, from: string, to: string): Mapping {
  const change = (value: Value) => texts(value, (text) => withNames(text, new Map([[from, to]])));
  const variables = keysOf(at(map, "variables"));
  for (const later of variables.slice(variables.indexOf(to) + 1)) {
    map = rewritten(map, ["variables", later], change);
  }
  for (const output of keysOf(at(map, "outputs"))) {
    if (at(map, "outputs", output, "takes") === "misses") continue;
    map = rewritten(map, ["outputs", output, "condition"], change);
    const columns = columnsOf(map, output);
    if (columns && !isSame(change(columns), columns))
      map = withColumns(map, output, change(columns));
  }
  return map;
}

function rewritten(map: Mapping, path: Path, change: (value: Value) => Value): Mapping {
  const value = at(map, ...path);
  return value === undefined ? map : withValue(map, path, change(value));
}

/** Changes a text, or those among the items of a list or the values of a mapping. */
function texts(value: Value, change: (text: string) => string): Value {
  if (Array.isArray(value)) return value.map((item) => texts(item, change));
  if (isMapping(value)) return { pairs: value.pairs.map(([k, item]) => [k, texts(item, change)]) };
  return isPlain(value) ? change(value) : value;
}
