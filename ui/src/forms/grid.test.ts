import { expect, test } from "vitest";

import { type Mapping, yamlOf } from "../values";
import { withPasted } from "./grid";
import { parsed } from "./yamlText";

test("pasted cells grow the table, and leave the others as they were", () => {
  const rows = parsed("[{a: 1.50}, {a: x, b: y}]") as Mapping[];
  expect(yamlOf(withPasted(rows, 1, 1, '007\t2\r\n"p\n""q"""\t\r\n'))).toBe(
    '[{a: 1.50, b: null, column: null}, {a: x, b: "007", column: 2}, {a: null, b: "p\\n\\"q\\"", column: null}]',
  );
});
