import { expect, test } from "vitest";

import type { Mapping } from "../values";
import { faultOf } from "./faults";
import { parsed } from "./yamlText";

test.each([
  ["no column 'amout'; choose from a", "columns: {x: a, y: amout + 1}", ["columns", "y"]],
  ["no column 'q'; choose from a", "{columns: [a, q], note: q}", ["columns", 1]],
  ["no column 'old'; choose from a", "columns: {old: new}", ["columns", "old"]],
  ["no parameter 'day'; there are none", "{where: a > $day, by: day}", ["where"]],
  ["syntax error in: a +", "columns: {x: a, y: a +}", ["columns", "y"]],
  ["No function in: c = upper(a) (a is integer)", "columns: {c: upper(a)}", ["columns", "c"]],
  ["no column 'id'; choose from a", "{key: id, take: id}", undefined],
  ["the option path is missing", "encoding: path", undefined],
])("%s", (message, options, path) => {
  expect(faultOf({ message, path: [] }, parsed(options) as Mapping)).toEqual(path);
});
