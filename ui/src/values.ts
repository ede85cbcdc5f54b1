/**
 * The values of a YAML file, with nothing lost. JavaScript would round long numbers, drop the
 * zero of 1.50, and put keys that look like numbers first.
 */

/** Any value as YAML spells it, which the server reads. Numbers and dates arrive so. */
export interface Spelt {
  yaml: string;
}
export interface Mapping {
  pairs: [Scalar, Value][];
}
export type Scalar = null | boolean | string | Spelt;
export type Value = Scalar | Value[] | Mapping;
/** The keys and indexes that lead to a value. */
export type Path = (string | number)[];

export const EMPTY: Mapping = { pairs: [] };

export function isMapping(value: Value | undefined): value is Mapping {
  return typeof value === "object" && value !== null && "pairs" in value;
}

export function isSpelt(value: Value | undefined): value is Spelt {
  return typeof value === "object" && value !== null && "yaml" in value;
}

export function textOf(scalar: Scalar): string {
  return isSpelt(scalar) ? scalar.yaml : String(scalar);
}

export function mappingOf(values: Record<string, Value>): Mapping {
  return { pairs: Object.entries(values) };
}

export function keysOf(value: Value | undefined): string[] {
  return isMapping(value) ? value.pairs.map(([key]) => textOf(key)) : [];
}

export function at(value: Value | undefined, ...path: Path): Value | undefined {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  if (Array.isArray(value)) return at(value[Number(key)], ...rest);
  const pair = isMapping(value) && value.pairs.find(([each]) => textOf(each) === key);
  return pair ? at(pair[1], ...rest) : undefined;
}

/** A copy with another value at the path, or with none. A key keeps its place. */
export function withValue(whole: Mapping, path: Path, value: Value | undefined): Mapping {
  return replaced(whole, path, value) as Mapping;
}

function replaced(whole: Value | undefined, path: Path, value?: Value): Value | undefined {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  const item = replaced(at(whole, key), rest, value);
  if (typeof key === "number") {
    return (Array.isArray(whole) ? whole : []).toSpliced(
      key,
      1,
      ...(item === undefined ? [] : [item]),
    );
  }
  const { pairs } = isMapping(whole) ? whole : EMPTY;
  const index = keysOf(whole).indexOf(key);
  const changed: Mapping["pairs"] = item === undefined ? [] : [[pairs[index]?.[0] ?? key, item]];
  return { pairs: pairs.toSpliced(index < 0 ? pairs.length : index, 1, ...changed) };
}

/** A value on one line of YAML. */
export function yamlOf(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(yamlOf).join(", ")}]`;
  if (isMapping(value)) {
    return `{${value.pairs.map(([key, item]) => `${yamlOf(key)}: ${yamlOf(item)}`).join(", ")}}`;
  }
  if (typeof value !== "string") return textOf(value);
  const isPlain = /^[A-Za-z_]([\w ./-]*\w)?$/.test(value) && !/^(null|true|false)$/i.test(value);
  return isPlain ? value : JSON.stringify(value);
}
