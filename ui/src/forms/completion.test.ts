import { expect, test } from "vitest";

import { completions } from "./completion";
import { namesIn, reference, referenced, withNames } from "./sqlNames";
import { relative, withParameters } from "./suggestions";

const names = {
  columns: ["net_count", "count", "unit price", "order", "price.each", "item"].map((name) => ({
    name,
    type: "text",
  })),
  params: ["day", "a.b"],
  functions: ["count_if", "coalesce", "nullif"].map((name) => ({
    name,
    signature: `${name}(x)`,
    description: "",
  })),
};

test.each([
  ["1 + co", ["1 + count", "1 + net_count", "1 + coalesce(", "1 + count_if("]],
  ["un", ['"unit price"', "net_count", "count"]],
  ['upper("unit p', ['upper("unit price"']],
  [`"it's" || ord`, [`"it's" || "order"`]],
  ["price.e", ["price.each"]],
  ["x > $", ["x > $day", 'x > $"a.b"']],
  ["'a' || ite", ["'a' || item"]],
  ["item", []],
  ["x is null", []],
  ["x = 'co", []],
  ["x -- co", []],
  ["x::co", []],
  ["x + ", []],
])("%s is completed", (text, expected) => {
  const { options = [], length = 0 } = completions(text, names, false) ?? {};
  expect(options.map(({ apply }) => text.slice(0, -length) + String(apply))).toEqual(expected);
});

test.each([
  ["größe", "größe"],
  ["Order", '"Order"'],
  ["2024", '"2024"'],
  ['5" disk', '"5"" disk"'],
  ["price.unit cost", 'price."unit cost"'],
  ["no.", '"no."'],
])("%s is written %s", (name, written) => {
  expect([reference(name), referenced(written)]).toEqual([written, name]);
});

test("an expression is no reference", () => {
  expect(["a + b", "null", "a b", "'a'", ""].map(referenced)).toEqual(Array(5).fill(undefined));
});

test("only columns are renamed", () => {
  const text = `date(Date) || 'date' || $date || x::date || cast("date" as date) || p.date || date '2024-01-02' -- date`;
  expect(withNames(text, new Map([["date", "a day"]]))).toBe(
    `date("a day") || 'date' || $date || x::date || cast("a day" as date) || p.date || date '2024-01-02' -- date`,
  );
  expect(namesIn("extract(year from a + interval 1 day)")).not.toContain("year");
  expect(namesIn("a + interval 1 day")).not.toContain("day");
  expect(namesIn("unit price")).toContain("unit price");
});

test("a parameter is completed within an option's text", () => {
  expect(withParameters("in/${d", names.params)).toMatchObject([{ label: "in/${day}" }]);
  expect(withParameters("$${d", names.params)).toEqual([]);
});

test("another flow is named from the folder of this one", () => {
  expect(["a/b/x.yaml", "c/x.yaml"].map((path) => relative(path, "a/job.yaml"))).toEqual([
    "b/x.yaml",
    "../c/x.yaml",
  ]);
});
