/**
 * One step of Kettle's or Talend's may become several: `name`, and parts called `name (kind)`.
 * In a file of theirs they are drawn as the one tile that its author knows.
 */

import { type Entry, positionOf, type Sheet } from "./draft";
import { FAILED, INPUT, type Link, MAIN, REJECTS } from "./links";

export type OwnerOf = (entry: Entry) => Entry;

export function owners({ entries }: Sheet): OwnerOf {
  const placed = new Map(entries.filter(positionOf).map((entry) => [entry.name, entry]));
  return (entry) =>
    (!placed.has(entry.name) && placed.get(entry.name.replace(/ \([^()]*\)( ?\d+)?$/, ""))) ||
    entry;
}

/** The tiles and the links that are left to draw. */
export function folded(entries: Entry[], links: Link[], ownerOf: OwnerOf) {
  return {
    entries: entries.filter((entry) => ownerOf(entry) === entry),
    links: links.flatMap((link) => {
      const [source, target] = [ownerOf(link.source), ownerOf(link.target)];
      if (source === link.source && target === link.target) return [link];
      const port =
        source === link.source || link.port === REJECTS || link.port === FAILED ? link.port : MAIN;
      return source === target
        ? []
        : [{ ...link, source, target, port, inlet: target === link.target ? link.inlet : INPUT }];
    }),
  };
}
