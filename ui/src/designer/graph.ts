import type { OnEdgesChange, OnNodesChange } from "@xyflow/react";
import { useMemo, useState } from "react";

import type { Point } from "./draft";
import { type TileNode, tilesOf, type Watched, type WireEdge, wiresOf } from "./drawing";
import type { Editor } from "./editor";
import type { Findings } from "./findings";

/** React Flow's nodes and edges, and what selecting and moving them does. */
export function useGraph(editor: Editor, findings: Findings, watched?: Watched) {
  const { sheet, kinds, shown, partsOf, entryOf, points, isEditable } = editor;
  const [dragged, setDragged] = useState(new Map<string, Point>());

  const drawn = useMemo(
    () => ({ sheet, kinds, shown, partsOf, points, isEditable }),
    [sheet, kinds, shown, partsOf, points, isEditable],
  );
  const tiles = useMemo(() => tilesOf(drawn, findings, watched), [drawn, findings, watched]);
  const wires = useMemo(() => wiresOf(drawn, watched), [drawn, watched]);
  const { selection: chosen, entry: only } = editor;
  const selection = useMemo(
    () => [...chosen, ...(only ? partsOf(only) : []).map((part) => part.id)],
    [chosen, only, partsOf],
  );
  const nodes = useMemo(
    () =>
      tiles.map((tile) =>
        selection.includes(tile.id) || dragged.has(tile.id)
          ? {
              ...tile,
              selected: selection.includes(tile.id),
              position: dragged.get(tile.id) ?? tile.position,
            }
          : tile,
      ),
    [tiles, selection, dragged],
  );
  const edges = useMemo(
    () => wires.map((wire) => (selection.includes(wire.id) ? { ...wire, selected: true } : wire)),
    [wires, selection],
  );

  function mark(changes: { id: string; selected: boolean }[]) {
    if (changes.length === 0) return;
    const touched = changes.flatMap(({ id }) => {
      const entry = entryOf(id);
      return entry ? partsOf(entry).map((part) => part.id) : [id];
    });
    editor.select((ids) => [
      ...ids.filter((id) => !touched.includes(id)),
      ...changes.filter((each) => each.selected).map((each) => each.id),
    ]);
  }

  const changeNodes: OnNodesChange<TileNode> = (changes) => {
    mark(changes.getByType("select"));
    const moves = changes.getByType("position");
    const moved = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
    if (moves.length === 0) return;
    const isDragging = moves.some((move) => move.dragging);
    setDragged(isDragging ? moved : new Map());
    if (!isDragging) editor.move(moved);
  };
  const changeEdges: OnEdgesChange<WireEdge> = (changes) => mark(changes.getByType("select"));

  return { nodes, edges, onNodesChange: changeNodes, onEdgesChange: changeEdges };
}
