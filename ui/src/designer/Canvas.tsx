import "@xyflow/react/dist/base.css";
import "./canvas.css";

import { Background, MiniMap, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import { Minus, Network, Plus, Scan } from "lucide-react";
import type { DragEvent, KeyboardEvent } from "react";

import { Button } from "../parts/Button";
import type { Entry } from "./draft";
import type { Watched } from "./drawing";
import type { Drop, Editor } from "./editor";
import { placed } from "./edits";
import type { Findings } from "./findings";
import { useGraph } from "./graph";
import { DRAGGED_KIND } from "./Palette";
import { Tile } from "./Tile";
import { FIT, useView } from "./view";
import { Wire } from "./Wire";
import { idUnder, wiringOf } from "./wiring";

const FIXED = {
  nodeTypes: { tile: Tile },
  edgeTypes: { wire: Wire },
  nodeOrigin: [0.5, 0.5] as [number, number],
  snapGrid: [8, 8] as [number, number],
  multiSelectionKeyCode: ["Control", "Meta"],
  fitViewOptions: FIT,
  proOptions: { hideAttribution: true },
};
const MANY = 16;

interface Props {
  editor: Editor;
  findings: Findings;
  watched?: Watched;
  onAdd: (kind: string, drop: Drop) => void;
  onOpen: (entry: Entry) => void;
}

export function Canvas({ editor, findings, watched, onAdd, onOpen }: Props) {
  const { links, partsOf, entryOf, isEditable } = editor;
  const flow = useReactFlow();
  const { frame, showStart, showAll } = useView(editor);
  const graph = useGraph(editor, findings, watched);

  function drop(event: DragEvent) {
    event.preventDefault();
    const kind = event.dataTransfer.getData(DRAGGED_KIND);
    const point = flow.screenToFlowPosition(
      { x: event.clientX, y: event.clientY },
      { snapToGrid: true },
    );
    const over = idUnder(event, "edge");
    if (kind) onAdd(kind, { point, link: links.find((link) => link.id === over) });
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

  function tidy() {
    editor.edit((now) => placed(now, new Map()));
    requestAnimationFrame(showAll);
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
        {...graph}
        {...wiringOf(editor)}
        aria-label="Canvas"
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
        {graph.nodes.length > MANY && (
          <MiniMap pannable zoomable width={140} height={84} nodeBorderRadius={12} />
        )}
        <Panel position="bottom-left" className="canvas-tools">
          <Button icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
          <Button icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
          <Button icon={Scan} label="Show all" onClick={showAll} />
          {isEditable && <Button icon={Network} label="Lay out automatically" onClick={tidy} />}
        </Panel>
      </ReactFlow>
    </div>
  );
}
