/**
 * The automatic layout, as people draw flows: each chain of steps is a straight line, lookups come
 * in from above, and branches leave below. A general layout of graphs bends those lines.
 */

import type { Point } from "../draft";
import { ACROSS, DOWN, type Join, type Shape } from "./shape";

export function inLanes(shape: Shape): Map<string, Point> {
  const order = sorted(shape);
  const links = shape.links.filter(
    ({ source, target }) => order.indexOf(source) < order.indexOf(target),
  );
  const column = columns(order, links);
  const chains = chainsOf(order, links);
  const points = new Map<string, Point>();
  let top = 0;
  for (const chain of new Set(chains.values())) {
    if (points.has(chain[0] ?? "")) continue;
    const lanes = lanesAround(chain, chains, links, column);
    const highest = Math.min(...lanes.values());
    for (const [id, lane] of lanes)
      points.set(id, { x: column(id) * ACROSS, y: (top + lane - highest) * DOWN });
    top += Math.max(...lanes.values()) - highest + 1;
  }
  return points;
}

/** Each tile after those that lead to it, but for the link that closes a loop. */
function sorted({ tiles, links }: Shape): string[] {
  const entered = new Set<string>();
  const finished: string[] = [];
  const enter = (id: string) => {
    if (entered.has(id)) return;
    entered.add(id);
    for (const link of links.toReversed()) if (link.source === id) enter(link.target);
    finished.push(id);
  };
  for (const { id } of tiles) enter(id);
  return finished.reverse();
}

function columns(order: string[], links: Join[]): (id: string) => number {
  const found = new Map<string, number>();
  const column = (id: string) => found.get(id) ?? 0;
  for (const id of order) {
    found.set(
      id,
      Math.max(
        0,
        ...links.filter((link) => link.target === id).map((link) => column(link.source) + 1),
      ),
    );
  }
  for (const id of order.toReversed()) {
    const readers = links.filter((link) => link.source === id).map((link) => column(link.target));
    if (readers.length > 0) found.set(id, Math.min(...readers) - 1);
  }
  return column;
}

/** The chain of each tile, the longest first. At a fork the longest branch goes straight on. */
function chainsOf(order: string[], links: Join[]): Map<string, string[]> {
  const open = new Map<string, string[]>();
  for (const id of order.toReversed()) {
    const tails = links.flatMap((link) =>
      link.source === id && link.isMain && open.has(link.target)
        ? [open.get(link.target) ?? []]
        : [],
    );
    const [tail = []] = tails.sort((a, b) => b.length - a.length);
    open.delete(tail[0] ?? "");
    open.set(id, [id, ...tail]);
  }
  const chains = [...open.values()].sort((a, b) => b.length - a.length);
  return new Map(chains.flatMap((chain) => chain.map((id) => [id, chain])));
}

/** Of the chain, and of all that is linked to it: each in the nearest lane that has room. */
function lanesAround(
  first: string[],
  chains: Map<string, string[]>,
  links: Join[],
  column: (id: string) => number,
) {
  const lanes = new Map<string, number>();
  const taken: { lane: number; from: number; to: number }[] = [];

  function place(chain: string[], beside: number, step: number) {
    const [from, to] = [column(chain[0] ?? ""), column(chain.at(-1) ?? "")];
    let lane = beside + step;
    while (taken.some((other) => other.lane === lane && other.from <= to && from <= other.to))
      lane += step;
    taken.push({ lane, from, to });
    for (const id of chain) lanes.set(id, lane);
    const placeOf = (id: string, side: number) =>
      lanes.has(id) || place(chains.get(id) ?? [id], lane, Math.sign(lane) || side);
    // In the order that keeps their wires from crossing.
    for (const id of chain)
      for (const link of links) if (link.target === id) placeOf(link.source, -1);
    for (const id of chain.toReversed())
      for (const link of links) if (link.source === id) placeOf(link.target, 1);
  }

  place(first, -1, 1);
  return lanes;
}
