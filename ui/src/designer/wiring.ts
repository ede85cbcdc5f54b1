import type { Connection, OnConnectEnd } from "@xyflow/react";

import type { WireEdge } from "./drawing";
import type { Editor } from "./editor";
import { openInlet } from "./edits";
import { type Ends, hasRoutes, INPUT, linked, MAIN, reachedFrom } from "./links";

/** What React Flow does with a wire that is being drawn. */
export function wiringOf(editor: Editor) {
  const { sheet, kinds, links, entryOf } = editor;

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

  return {
    onConnect: connect,
    onConnectEnd: connectLoosely,
    isValidConnection: (wanted: Connection | WireEdge) => !!endsOf(wanted),
  };
}

export function idUnder(
  { clientX, clientY }: { clientX: number; clientY: number },
  part: "node" | "edge",
) {
  const found = document
    .elementsFromPoint(clientX, clientY)
    .map((each) => each.closest(`.react-flow__${part}`));
  return found.find(Boolean)?.getAttribute("data-id");
}
