import { expect, test } from "vitest";

import type { Value } from "../values";
import { parsed, written, YamlFault } from "./yamlText";

const long = "a text that is too long to share its line with others";

test.each<[Value]>([
  [null],
  [""],
  ["12"],
  ["true"],
  ["a: b # c\n"],
  [{ yaml: "1.50" }],
  [{ yaml: "12345678901234567890" }],
  [{ yaml: "2024-01-02" }],
  [{ yaml: "!!binary aGk=" }],
  [{ yaml: "!decimal 7" }],
  [[[], { pairs: [] }, [long, [long]]]],
  [
    {
      pairs: [
        ["z", long],
        [
          { yaml: "1" },
          [
            {
              pairs: [
                ["a", long],
                ["b", null],
              ],
            },
          ],
        ],
        ["1", true],
        [null, ""],
      ],
    },
  ],
])("%j comes back as it was", (value) => {
  expect(parsed(written(value))).toEqual(value);
});

test("what only looks like a number is text, and nothing is no value", () => {
  expect(["007", "0x1F", "1_000", "${a}", " "].map(parsed)).toEqual([
    "007",
    "0x1F",
    "1_000",
    "${a}",
    undefined,
  ]);
});

test.each(["[a", "red #1", "#fff", "*.csv", "&x y", "{a: 1, a: 2}", "{[a]: b}"])(
  "%s is refused",
  (text) => {
    expect(() => parsed(text)).toThrow(YamlFault);
  },
);
