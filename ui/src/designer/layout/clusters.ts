/** The layout of a sheet on which some tiles have points of their own. */

import type { Point } from "../draft";
import { ACROSS, DOWN, type Join, type Shape } from "./shape";

/** Tiles that are nearer than this in both directions cover each other's names. */
const CRAMPED = { x: 112, y: 80 };

/** A tile with a point of its own, and those without one that lead to it or follow it. */
interface Cluster {
  anchor: Point;
  offsets: Map<string, Point>;
}

/**
 * One step of Kettle's or Talend's may become several, of which only one has a point. The others
 * line up beside it, and what is to the right moves over as far as they need.
 */
export function aroundFixed(shape: Shape): Map<string, Point> {
  const points = new Map<string, Point>();
  let shift = 0;
  for (const { anchor, offsets } of clustersOf(shape).sort((a, b) => a.anchor.x - b.anchor.x)) {
    const own = [...offsets].map(([id, { x, y }]) => ({ id, x: anchor.x + x, y: anchor.y + y }));
    const others = [...points.values()];
    const isCramped = () =>
      own.some((tile) => others.some((other) => isNear({ ...tile, x: tile.x + shift }, other)));
    const left = Math.min(...own.map((tile) => tile.x));
    const inLine = others.filter((other) => Math.abs(other.y - anchor.y) < CRAMPED.y);
    const edge = Math.max(...inLine.map((other) => other.x));
    if (left + shift < edge || isCramped()) shift = Math.max(shift, edge + ACROSS - left);
    while (isCramped()) shift += 16;
    for (const { id, x, y } of own) points.set(id, { x: x + shift, y });
  }
  return points;
}

const isNear = (a: Point, b: Point) =>
  Math.abs(a.x - b.x) < CRAMPED.x && Math.abs(a.y - b.y) < CRAMPED.y;

function clustersOf({ tiles, links }: Shape): Cluster[] {
  const homes = new Map<string, Cluster>();
  const found = (id: string, anchor: Point) =>
    homes.set(id, { anchor, offsets: new Map([[id, { x: 0, y: 0 }]]) });
  const join = (id: string, neighbour: string, across: number, down = 0) => {
    const home = homes.get(neighbour);
    const near = home?.offsets.get(neighbour);
    if (!home || !near || homes.has(id)) return;
    const offset = { x: near.x + across, y: near.y + down };
    while ([...home.offsets.values()].some((other) => isNear(other, offset))) offset.y += DOWN;
    home.offsets.set(id, offset);
    homes.set(id, home);
  };
  for (const { id, point } of tiles) if (point) found(id, point);
  let bottom = Math.max(...[...homes.values()].map(({ anchor }) => anchor.y));
  const left = Math.min(...[...homes.values()].map(({ anchor }) => anchor.x));
  const mainFirst = links.toSorted((a, b) => Number(b.isMain) - Number(a.isMain));
  const inner = mainFirst.filter((link) => link.isInner);
  const ahead = ({ source, target }: Join) => join(source, target, -ACROSS);
  // The line itself is kept for the main rows.
  const behind = ({ source, target, isMain, isInner }: Join) =>
    join(target, source, ACROSS, isMain || isInner ? 0 : DOWN);
  const grows = (by: Join[], way: typeof ahead) => {
    const before = homes.size;
    by.forEach(way);
    return homes.size > before;
  };
  while (homes.size < tiles.length) {
    if (
      grows(inner, ahead) ||
      grows(inner, behind) ||
      grows(mainFirst, ahead) ||
      grows(mainFirst, behind)
    )
      continue;
    const alone = tiles.find(({ id }) => !homes.has(id));
    if (alone) found(alone.id, { x: left, y: (bottom += DOWN) });
  }
  return [...new Set(homes.values())];
}
