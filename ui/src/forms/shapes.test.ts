import { expect, test } from "vitest";

import type { Schema } from "../catalogue";
import { yamlOf } from "../values";
import { shown, typed } from "./scalars";
import { converted, fits, type ScalarShape, type Shape, shapesOf } from "./shapes";
import { parsed } from "./yamlText";

const [text, number, parameter] = [
  { type: "string" },
  { type: "number" },
  { type: "string", pattern: "\\$\\{" },
];
const column = { type: "string", format: "column", "x-of": "table" };
const names = [column, number, { type: "array", items: { anyOf: [column, number] } }];
const either = (...anyOf: Schema[]) =>
  shapesOf(
    { anyOf: [...anyOf, { type: "null" }, parameter] },
    {
      Column: { type: "object", properties: { type: text, format: text } },
    },
  );
const scalar = (...forms: Schema[]) => either(...forms)[0] as ScalarShape;
const [list, pairs] = either({ type: "object", additionalProperties: text }, ...names) as [
  Shape,
  Shape,
];
const [simple, group] = either(text, { $ref: "#/$defs/Column" }) as [Shape, Shape];
const [grid] = either({ type: "array", items: { type: "object", additionalProperties: true } }) as [
  Shape,
];

test("one name or several is one field, and a mapping another", () => {
  expect(list).toMatchObject({
    kind: "list",
    takesOne: true,
    item: [{ format: "column", of: "table" }],
  });
  expect(pairs.kind).toBe("pairs");
});

test("a switch or a list are two fields, and anything at all has none", () => {
  const shapes = either({ type: "boolean" }, { type: "array", items: text });
  expect(shapes).toMatchObject([{ choices: [true, false], types: [] }, { takesOne: false }]);
  expect(either({})).toEqual([]);
});

test.each([
  [list, "a", true],
  [list, "[a, [b]]", true],
  [list, "{a: b}", false],
  [pairs, "${all}", false],
  [simple, '"a\\tb\\r\\n"', true],
  [simple, "a⇥b", false],
  [simple, "!!binary aGk=", false],
  [scalar({ type: "string", format: "code" }), '"a\\r\\nb\\nc"', false],
  [grid, "[{a: 1}, {b: x}]", true],
  [grid, "[{a: [1]}]", false],
  [grid, "[{1: a}]", false],
])("a field is used only for what it would give back (%#)", (shape, value, expected) => {
  expect(fits(shape, parsed(value))).toBe(expected);
});

test.each([
  ["[a, b]", pairs, "{a: a, b: b}"],
  ["{a: x, b: y}", list, "[a, b]"],
  ["date", group, "{type: date}"],
  ["{type: date, format: x}", simple, "date"],
  ["{format: x, type: date}", simple, "date"],
])("%s is carried over to another shape", (value, shape, expected) => {
  expect(
    yamlOf(converted(parsed(value), shape, shape === simple ? group : undefined) ?? null),
  ).toBe(expected);
});

test.each([
  ["", [text], undefined, undefined],
  ["12", [text], undefined, "12"],
  ["12", [text], { yaml: "11" }, { yaml: "12" }],
  ["1.50", [number], undefined, { yaml: "1.50" }],
  ["007", [text, number], undefined, "007"],
  ["2025", [text, number], "2024", "2025"],
  ["${rows}", [number], { yaml: "1" }, "${rows}"],
  ["true", [text], undefined, "true"],
  ["true", [text, { type: "boolean" }], undefined, true],
  ["⇥", [text], undefined, "\t"],
  ["a\nc", [{ type: "string", format: "sql" }], "a\r\nb", "a\r\nc"],
])("typing %j (%#)", (input, forms, earlier, expected) => {
  const shape = scalar(...forms);
  expect(typed(input, shape, earlier)).toEqual(expected);
  expect(shown(expected, shape.format)).toBe(input);
});

test("two quotes are empty text, but in an expression they stay", () => {
  expect([
    typed("''", scalar(text)),
    typed("''", scalar({ ...text, format: "expression" })),
  ]).toEqual(["", "''"]);
  expect(fits(simple, "''")).toBe(false);
});
