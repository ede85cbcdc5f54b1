/** Which part of the canvas shows. */

import { useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef } from "react";

import type { Editor } from "./editor";

export const FIT = { maxZoom: 1.1, minZoom: 0.1, padding: "56px" as const };
const SMALLEST_LEGIBLE = 0.5;

export function useView(editor: Editor) {
  const { shown, points } = editor;
  const flow = useReactFlow();
  const frame = useFollowing(editor);

  /** All of it if that can be read, and else its start. */
  async function showStart() {
    const start =
      editor.entry ??
      shown.entries.find(
        (entry) => points.get(entry.id)?.x === Math.min(...[...points.values()].map(({ x }) => x)),
      );
    const point = start && points.get(start.id);
    if (!point) return;
    await flow.fitView(FIT);
    if (flow.getZoom() >= SMALLEST_LEGIBLE) return;
    const ahead = editor.entry ? 0 : ((frame.current?.clientWidth ?? 0) / 2 - 80) / 0.75;
    await flow.setCenter(point.x + ahead, point.y, { zoom: 0.75 });
  }

  return { frame, showStart, showAll: () => void flow.fitView(FIT) };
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
    if (points.size <= 8) void flow.fitView(FIT);
    else void flow.setCenter(point.x, point.y, { zoom: Math.max(flow.getZoom(), 0.8) });
  });
  const id = entry?.id;
  useEffect(() => {
    if (id) follow(id);
  }, [id]);
  return frame;
}
