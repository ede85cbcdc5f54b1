import "@xyflow/react/dist/base.css";
import "./canvas.css";

import {
  Background,
  type Connection,
  MiniMap,
  type OnConnectEnd,
  type OnEdgesChange,
  type OnNodesChange,
  Panel,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { Minus, Network, Plus, Scan } from "lucide-react";
import {
  type DragEvent,
  type KeyboardEvent,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";

import { Button } from "../parts/Button";
import type { Entry, Point } from "./draft";
import { type TileNode, tilesOf, type Watched, type WireEdge, wiresOf } from "./drawing";
import type { Editor } from "./editor";
import { openInlet, placed } from "./edits";
import type { Findings } from "./findings";
import { type Ends, hasRoutes, INPUT, linked, MAIN, reachedFrom } from "./links";
import { DRAGGED_KIND } from "./Palette";
import { Tile } from "./Tile";
import { Wire } from "./Wire";

const FIXED = {
  nodeTypes: { tile: Tile },
  edgeTypes: { wire: Wire },
  nodeOrigin: [0.5, 0.5] as [number, number],
  snapGrid: [8, 8] as [number, number],
  multiSelectionKeyCode: ["Control", "Meta"],
  fitViewOptions: { maxZoom: 1.1, minZoom: 0.1, padding: "56px" as const },
  proOptions: { hideAttribution: true },
};
const MANY = 16;
const SMALLEST_LEGIBLE = 0.5;

interface Props {
  editor: Editor;
  findings: Findings;
  watched?: Watched;
  onOpen: (entry: Entry) => void;
}

export function Canvas({ editor, findings, watched, onOpen }: Props) {
  const { sheet, kinds, links, shown, partsOf, points, isEditable } = editor;
  const flow = useReactFlow();
  const frame = useFollowing(editor);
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
  const entryOf = (id: string | null | undefined) => sheet.entries.find((entry) => entry.id === id);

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

  /** Rows cannot go round, though a job's routes can. */
  function endsOf(wanted: Connection | WireEdge): Ends | undefined {
    const [source, target] = [entryOf(wanted.source), entryOf(wanted.target)];
    if (
      !source ||
      !target ||
      source === target ||
      (!hasRoutes(sheet) && reachedFrom(links, target).has(source))
    )
      return;
    const inlet = wanted.targetHandle ?? openInlet(target, links, kinds) ?? INPUT;
    const takesNone = inlet === INPUT && kinds.get(target.kind).role === "source";
    return takesNone ? undefined : { source, port: wanted.sourceHandle ?? MAIN, target, inlet };
  }

  function connect(wanted: Connection) {
    const ends = endsOf(wanted);
    if (ends) editor.edit((now) => linked(now, ends, kinds));
  }

  /** A wire may be dropped anywhere on a tile. */
  const connectLoosely: OnConnectEnd = (event, { isValid, fromNode, fromHandle }) => {
    const target = "clientX" in event && idUnder(event, "node");
    if (isValid || !target || !fromNode) return;
    connect({
      source: fromNode.id,
      sourceHandle: fromHandle.id ?? null,
      target,
      targetHandle: null,
    });
  };

  function drop(event: DragEvent) {
    event.preventDefault();
    const kind = event.dataTransfer.getData(DRAGGED_KIND);
    const point = flow.screenToFlowPosition(
      { x: event.clientX, y: event.clientY },
      { snapToGrid: true },
    );
    const over = idUnder(event, "edge");
    if (kind) editor.add(kind, { point, link: links.find((link) => link.id === over) });
  }

  function open(id: string | undefined) {
    const entry = entryOf(id);
    if (entry)
      onOpen(partsOf(entry).find((part) => part.inner || findings.opens.has(part.name)) ?? entry);
  }

  /** Enter selects a tile, and on one that is selected opens it. */
  function press(event: KeyboardEvent) {
    const { id } = (event.target as HTMLElement).dataset;
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || !id || id !== editor.entry?.id)
      return;
    event.preventDefault();
    open(id);
  }

  /** All of it if that can be read, and else its start. */
  async function showStart() {
    const start =
      editor.entry ??
      shown.entries.find(
        (entry) => points.get(entry.id)?.x === Math.min(...[...points.values()].map(({ x }) => x)),
      );
    const point = start && points.get(start.id);
    if (!point) return;
    await flow.fitView(FIXED.fitViewOptions);
    if (flow.getZoom() >= SMALLEST_LEGIBLE) return;
    const ahead = editor.entry ? 0 : ((frame.current?.clientWidth ?? 0) / 2 - 80) / 0.75;
    await flow.setCenter(point.x + ahead, point.y, { zoom: 0.75 });
  }

  function tidy() {
    editor.edit((now) => placed(now, new Map()));
    requestAnimationFrame(() => void flow.fitView(FIXED.fitViewOptions));
  }

  return (
    <div
      ref={frame}
      className="canvas"
      data-editable={isEditable || undefined}
      onDragOver={(event) => event.preventDefault()}
      onDrop={drop}
      onKeyDownCapture={press}
    >
      <ReactFlow
        {...FIXED}
        aria-label="Canvas"
        nodes={nodes}
        edges={edges}
        onNodesChange={changeNodes}
        onEdgesChange={changeEdges}
        onConnect={connect}
        onConnectEnd={connectLoosely}
        isValidConnection={(wanted) => !!endsOf(wanted)}
        onNodeDoubleClick={(_, node) => open(node.id)}
        nodesDraggable={isEditable}
        nodesConnectable={isEditable}
        onInit={showStart}
        onMoveEnd={(_, { zoom }) => frame.current?.style.setProperty("--zoom", zoom.toFixed(1))}
        minZoom={0.1}
        snapToGrid
        connectionRadius={12}
        connectOnClick={false}
        zoomOnDoubleClick={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
      >
        <Background gap={16} size={1.2} />
        {tiles.length > MANY && (
          <MiniMap pannable zoomable width={140} height={84} nodeBorderRadius={12} />
        )}
        <Panel position="bottom-left" className="canvas-tools">
          <Button icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
          <Button icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
          <Button
            icon={Scan}
            label="Show all"
            onClick={() => void flow.fitView(FIXED.fitViewOptions)}
          />
          {isEditable && <Button icon={Network} label="Lay out automatically" onClick={tidy} />}
        </Panel>
      </ReactFlow>
    </div>
  );
}

function idUnder(
  { clientX, clientY }: { clientX: number; clientY: number },
  part: "node" | "edge",
) {
  const found = document
    .elementsFromPoint(clientX, clientY)
    .map((each) => each.closest(`.react-flow__${part}`));
  return found.find(Boolean)?.getAttribute("data-id");
}

/** Bring the selected tile into view, as when it is new or a problem leads to it. */
function useFollowing({ entry, points }: Editor) {
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const follow = useEffectEvent((id: string) => {
    const [point, box] = [points.get(id), frame.current?.getBoundingClientRect()];
    if (!point || !box) return;
    const { x, y } = flow.flowToScreenPosition(point);
    if (x > box.left + 16 && x < box.right - 16 && y > box.top + 16 && y < box.bottom - 16) return;
    if (points.size <= 8) void flow.fitView(FIXED.fitViewOptions);
    else void flow.setCenter(point.x, point.y, { zoom: Math.max(flow.getZoom(), 0.8) });
  });
  const id = entry?.id;
  useEffect(() => {
    if (id) follow(id);
  }, [id]);
  return frame;
}
