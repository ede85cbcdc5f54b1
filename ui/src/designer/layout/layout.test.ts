import { expect, test } from "vitest";

import type { Point } from "../draft";
import { aroundFixed } from "./clusters";
import { inLanes } from "./lanes";
import { ACROSS, DOWN, type Shape } from "./shape";

/** `ab` is a main link from a to b, and `a+b` one to a side input. */
function shapeOf(text: string, points: Record<string, Point> = {}): Shape {
  const links = text.split(" ").map((link) => ({
    source: link.charAt(0),
    target: link.slice(-1),
    isMain: link.length === 2,
    isInner: false,
  }));
  return { links, tiles: [...new Set(text.match(/\w/g))].map((id) => ({ id, point: points[id] })) };
}

test("a chain is straight, with lookups above it and branches below", () => {
  const points = inLanes(shapeOf("ab bc cd x+c be"));
  const cells = [..."abcdxe"].map(
    (id) => `${(points.get(id)?.x ?? NaN) / ACROSS},${(points.get(id)?.y ?? NaN) / DOWN}`,
  );
  expect(cells).toEqual(["0,1", "1,1", "2,1", "3,1", "1,0", "2,2"]);
});

test("points that leave room are kept", () => {
  const points = { a: { x: 400, y: 0 }, b: { x: 0, y: 0 }, c: { x: 0, y: 200 } };
  expect(Object.fromEntries(aroundFixed(shapeOf("ab bc", points)))).toEqual(points);
});

test("every tile of any graph, loops too, gets a place of its own", () => {
  let seed = 8;
  const draw = (below: number) => (seed = (seed * 48271) % 2147483647) % below;
  const letter = () => "abcdefghijkl".charAt(draw(12));
  for (let round = 0; round < 200; round++) {
    const text = Array.from({ length: 14 }, () => letter() + "+".repeat(draw(2)) + letter()).join(
      " ",
    );
    const some = Object.fromEntries(
      [text.charAt(0), letter(), letter()].map((id) => [id, { x: draw(300), y: draw(300) }]),
    );
    for (const layout of [inLanes(shapeOf(text)), aroundFixed(shapeOf(text, some))]) {
      const points = [...layout.values()];
      const near = points.flatMap((one) =>
        points.filter((other) => Math.hypot(one.x - other.x, one.y - other.y) < 80),
      );
      expect([points.length, near.length]).toEqual([shapeOf(text).tiles.length, points.length]);
    }
  }
});

test("what reads rejects goes below the line, and not between two tiles that are placed", () => {
  const points = aroundFixed({
    tiles: [
      { id: "a", point: { x: 0, y: 0 } },
      { id: "b", point: { x: 200, y: 0 } },
      { id: "bad" },
    ],
    links: [
      { source: "a", target: "b", isMain: true, isInner: false },
      { source: "a", target: "bad", isMain: false, isInner: false },
    ],
  });
  expect(points.get("b")).toEqual({ x: 200, y: 0 });
  expect(points.get("bad")?.y).toBeGreaterThan(0);
});
