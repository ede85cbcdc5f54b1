import { createContext, type DragEvent } from "react";

import type { Schema } from "../../catalogue";
import type { Mapping, Path } from "../../values";

/** What the cards of the Map editor share. */
export interface Editing {
  map: Mapping;
  change: (map: Mapping, renamed?: [from: string, to: string]) => void;
  fault?: Path;
  /** The options of a lookup and of an output. */
  schemas: Record<"lookups" | "outputs", Schema>;
  /** The output that columns are mapped to by key or button. */
  target: string | undefined;
  setTarget: (output: string) => void;
  /** Adds columns to an output, by default the target. */
  mapColumns: (sources: string[], output?: string) => void;
}

export const MapContext = createContext<Editing>(undefined as never);

export const DRAGGED_COLUMN = "application/x-rowmill-column";

/** Makes an element take a dragged column. One that is dropped in an expression goes there. */
export function takingColumns(take: (source: string) => void) {
  const isFor = ({ dataTransfer, target }: DragEvent) =>
    dataTransfer.types.includes(DRAGGED_COLUMN) && !(target as Element).closest(".code-field");
  const mark = ({ currentTarget }: DragEvent, isOver: boolean) =>
    currentTarget.toggleAttribute("data-over", isOver);
  return {
    onDragOver(event: DragEvent) {
      mark(event, isFor(event));
      if (isFor(event)) event.preventDefault();
    },
    onDragLeave: (event: DragEvent) => mark(event, false),
    onDrop(event: DragEvent) {
      mark(event, false);
      if (!isFor(event)) return;
      event.preventDefault();
      take(event.dataTransfer.getData(DRAGGED_COLUMN));
    },
  };
}
