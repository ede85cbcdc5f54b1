/** The ways in which a schema lets a value be written. Each has a field of its own. */

import type { Schema } from "../catalogue";
import { at, isMapping, keysOf, type Mapping, type Scalar, textOf, type Value } from "../values";
import { isMultiline, isPlain, isScalar, isShowable, scalarOf } from "./scalars";

export interface ScalarShape {
  kind: "scalar";
  format?: string;
  /** The option that names the stream whose columns it means. */
  of?: string;
  /** The JSON types that it takes besides its choices. */
  types: string[];
  choices: Scalar[];
  examples: Scalar[];
}
export interface ListShape {
  kind: "list";
  item: Shape[];
  /** Whether one item may stand without a list around it. */
  takesOne: boolean;
}
export interface PairsShape {
  kind: "pairs";
  key: ScalarShape;
  item: Shape[];
}
export interface GroupShape {
  kind: "group";
  schema: Schema;
}
export type Shape = ScalarShape | ListShape | PairsShape | GroupShape | { kind: "grid" };
export type Definitions = Record<string, Schema>;

export const TEXT: ScalarShape = { kind: "scalar", types: ["string"], choices: [], examples: [] };
const EXPRESSION: ScalarShape = {
  ...TEXT,
  format: "expression",
  types: ["string", "number", "boolean"],
};
export const EXPRESSIONS: PairsShape = { kind: "pairs", key: TEXT, item: [EXPRESSION] };

const PARAMETER = "\\$\\{";
const MOST_CELLS = 2000;

/** The simplest first. A value that may be anything has none, and is typed as YAML. */
export function shapesOf(schema: Schema | boolean | undefined, defined: Definitions): Shape[] {
  const forms = typeof schema === "object" ? formsOf(schema, defined) : [];
  if (forms.some((form) => !form.type && !form.enum)) return [];
  const scalar = scalarShape(forms.filter(({ type }) => type !== "array" && type !== "object"));
  const array = forms.find(({ type }) => type === "array");
  const object = forms.find(({ type }) => type === "object");
  const list = array?.items && listShape(array.items, scalar, defined);
  const isInList = list?.kind === "list" && list.takesOne;
  const shapes = [!isInList && scalar, list, object && objectShape(object, defined)];
  return shapes.filter((shape) => !!shape);
}

function formsOf(schema: Schema, defined: Definitions): Schema[] {
  if (schema.$ref) return [defined[schema.$ref.replace("#/$defs/", "")] ?? {}];
  if (schema.anyOf) return schema.anyOf.flatMap((form) => formsOf(form, defined));
  return schema.type === "null" || schema.pattern === PARAMETER ? [] : [schema];
}

function scalarShape(forms: Schema[]): ScalarShape | undefined {
  if (!forms.length) return undefined;
  const marked = forms.find(({ format }) => format);
  const isSpeltOut = (form: Schema) => form.type === "boolean" && !marked;
  const choicesOf = (form: Schema) =>
    form.enum ?? ("const" in form ? [form.const] : isSpeltOut(form) ? [true, false] : []);
  return {
    kind: "scalar",
    format: marked?.format,
    of: marked?.["x-of"],
    types: forms.flatMap((form) => (choicesOf(form).length ? [] : (form.type ?? []))),
    choices: forms.flatMap(choicesOf).map(scalarOf),
    examples: forms.flatMap(({ examples = [] }) => examples.map(scalarOf)),
  };
}

function listShape(items: Schema, one: ScalarShape | undefined, defined: Definitions): Shape {
  if (items.type === "object" && items.additionalProperties === true) return { kind: "grid" };
  const item = shapesOf(items, defined);
  const [first] = item;
  const takesOne =
    !!one &&
    first?.kind === "scalar" &&
    one.format === first.format &&
    one.choices.length === first.choices.length;
  return { kind: "list", item, takesOne };
}

function objectShape(schema: Schema, defined: Definitions): Shape {
  if (schema.properties) return { kind: "group", schema };
  const items = Object.values(schema.patternProperties ?? {})[0] ?? schema.additionalProperties;
  const key = { ...TEXT, format: schema.propertyNames?.format, of: schema.propertyNames?.["x-of"] };
  return { kind: "pairs", key, item: shapesOf(items, defined) };
}

/** Whether the shape's field can show the value as it is. What is within has its own field. */
export function fits(shape: Shape, value: Value | undefined): boolean {
  if (value === undefined || value === null) return true;
  switch (shape.kind) {
    case "scalar":
      return isScalar(value) && isShowable(value, isMultiline(shape.format));
    case "list":
      return Array.isArray(value) || (shape.takesOne && shape.item.some((s) => fits(s, value)));
    case "pairs":
    case "group":
      return isMapping(value) && value.pairs.every(([key]) => isShowable(key, true));
    case "grid":
      return (
        Array.isArray(value) &&
        value.every(isFlat) &&
        value.length * new Set(value.flatMap(keysOf)).size <= MOST_CELLS
      );
  }
}

function isFlat(row: Value): row is Mapping {
  const isCell = (cell: Value) => isScalar(cell) && isShowable(cell, false);
  return isMapping(row) && row.pairs.every(([key, cell]) => isPlain(key) && isCell(cell));
}

/** As much of a value as another shape can hold, for a user who changes to it. */
export function converted(value: Value | undefined, to: Shape, from?: Shape): Value | undefined {
  if (fits(to, value)) return value;
  if (from?.kind === "group") return converted(at(value, mainOption(from) ?? ""), to);
  const items = isMapping(value) ? value.pairs.map(([key]) => key) : [value].flat();
  const names = items.filter(isScalar);
  if (to.kind === "list") return names;
  if (to.kind === "pairs") {
    const isType = to.item.some((each) => each.kind === "scalar" && each.format === "type");
    const keys = [...new Set(names.map(textOf))];
    return keys.length ? { pairs: keys.map((key) => [key, isType ? "text" : key]) } : undefined;
  }
  if (to.kind === "group") {
    const option = mainOption(to);
    return option && isScalar(value) ? { pairs: [[option, value]] } : undefined;
  }
  const first = isMapping(value) ? value.pairs[0]?.[1] : names[0];
  return fits(to, first) ? first : undefined;
}

/** The option of a group that a plain value is short for. */
function mainOption({ schema }: GroupShape): string | undefined {
  const [[name, option] = []] = Object.entries(schema.properties ?? {});
  return option?.format === "stream" ? undefined : name;
}

/** What a user calls a shape, to choose among several. */
export function nameOf(shape: Shape): string {
  if (shape.kind === "list" && shape.takesOne) return "One or more";
  if (shape.kind === "group" && shape.schema.properties?.stream) return "From a stream";
  if (shape.kind === "group" && shape.schema.properties?.paste) return "With ${…} pasted in";
  return { scalar: "Simple", list: "List", pairs: "Pairs", group: "Details", grid: "Grid" }[
    shape.kind
  ];
}
