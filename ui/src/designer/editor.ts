/** One sheet as it is being edited: what is on it, what is selected, and what can be done. */

import { useCallback, useMemo, useState } from "react";

import type { Catalogue } from "../catalogue";
import { type Entry, type Point, positionOf, type Sheet } from "./draft";
import { added, newEntry, placed, removed } from "./edits";
import { endsDeleted } from "./ends";
import { folded, type OwnerOf, owners } from "./folding";
import { Kinds } from "./kinds";
import { aroundFixed } from "./layout/clusters";
import { inLanes } from "./layout/lanes";
import type { Shape } from "./layout/shape";
import { INPUT, type Link, linksOf, MAIN, REJECTS, relinked } from "./links";
import { sheetAt, withSheet } from "./nesting";
import { type Session, useSession } from "./session";

export type Editor = ReturnType<typeof useEditor>;

/** Where a kind from the palette was let go. */
export interface Drop {
  point: Point;
  link?: Link;
}

const GONE: Sheet = { level: "flow", settings: { pairs: [] }, entries: [] };

export function useEditor(
  session: Session,
  within: string[],
  catalogue: Catalogue,
  first?: string,
) {
  const { draft, saved } = useSession(session);
  const sheet = useMemo(() => sheetAt(draft, within) ?? GONE, [draft, within]);
  const kinds = useMemo(() => new Kinds(catalogue, sheet.level), [catalogue, sheet.level]);
  const links = useMemo(() => linksOf(sheet, kinds), [sheet, kinds]);
  const warnings = useMemo(
    () => endsDeleted(sheetAt(saved, within) ?? GONE, sheet, kinds),
    [saved, within, sheet, kinds],
  );
  const { isEditable } = session;
  const ownerOf = useMemo(() => owners(sheet), [sheet]);
  const shown = useMemo(
    () => (isEditable ? { entries: sheet.entries, links } : folded(sheet.entries, links, ownerOf)),
    [isEditable, sheet, links, ownerOf],
  );
  const points = usePoints(shown.entries, shown.links, ownerOf);
  /** The entries that are drawn as one tile with this one. */
  const partsOf = useCallback(
    (one: Entry) =>
      isEditable ? [one] : sheet.entries.filter((each) => ownerOf(each) === ownerOf(one)),
    [isEditable, sheet, ownerOf],
  );

  /** The ids of entries and of links. */
  const [selection, select] = useState(() =>
    sheet.entries.filter((each) => each.name === first).map((each) => each.id),
  );
  const chosen = sheet.entries.filter((each) => selection.includes(each.id));
  const chosenLinks = links.filter((each) => selection.includes(each.id));
  const entry = chosen.length === 1 ? chosen[0] : undefined;
  const link = chosen.length === 0 && chosenLinks.length === 1 ? chosenLinks[0] : undefined;

  /** Of the sheet as it is by then, since one event may bring several changes. */
  function edit(change: (sheet: Sheet) => Sheet, field?: string): void {
    const { draft } = session.state;
    const now = sheetAt(draft, within);
    const changed = now && change(now);
    if (changed && changed !== now) session.edit(withSheet(draft, within, changed), field);
  }

  /** Once the user places one tile, all stay where they are. */
  function move(moved: Map<string, Point>): void {
    edit((now) => placed(now, new Map([...points, ...moved])), "move");
  }

  function add(kind: string, drop?: Drop, port?: string): void {
    const made = newEntry(sheet, kind);
    const grown = added(sheet, made, drop ? drop.link : (entry ?? link), kinds, port);
    edit(() => (drop ? placed(grown, new Map([...points, [made.id, drop.point]])) : grown));
    select([made.id]);
  }

  function remove(entries: Entry[] = chosen, cut: Link[] = chosenLinks): void {
    const ids = entries.map((each) => each.id);
    const apart = cut.filter(
      (each) => !ids.includes(each.source.id) && !ids.includes(each.target.id),
    );
    edit((now) =>
      removed(
        relinked(now, apart, () => undefined),
        ids,
        kinds,
      ),
    );
    select([]);
  }

  return {
    sheet,
    shown,
    partsOf,
    entryOf: (id: string | null | undefined) => sheet.entries.find((each) => each.id === id),
    isEditable,
    kinds,
    links,
    warnings,
    points,
    selection,
    select,
    chosen,
    entry,
    link,
    edit,
    move,
    add,
    remove,
  };
}

/** Laid out anew only when the shape of the graph changes, and not at each key that is typed. */
function usePoints(entries: Entry[], links: Link[], ownerOf: OwnerOf): Map<string, Point> {
  const text = JSON.stringify({
    tiles: entries.map((entry) => ({ id: entry.id, point: positionOf(entry) })),
    links: links.map(({ source, target, inlet, port }) => ({
      source: source.id,
      target: target.id,
      isMain: inlet === INPUT && (port === MAIN || (source.kind === "map" && port !== REJECTS)),
      isInner: ownerOf(source) === ownerOf(target),
    })),
  } satisfies Shape);
  return useMemo(() => {
    const shape = JSON.parse(text) as Shape;
    return shape.tiles.some((tile) => tile.point) ? aroundFixed(shape) : inLanes(shape);
  }, [text]);
}
