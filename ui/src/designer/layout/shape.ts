import type { Point } from "../draft";

/** All that the layout depends on. A point is that of a tile's centre. */
export interface Shape {
  tiles: { id: string; point?: Point }[];
  links: Join[];
}

export interface Join {
  source: string;
  target: string;
  isMain: boolean;
  /** Whether both ends come from one step of another tool's. */
  isInner: boolean;
}

/** From one tile to the next, with room for names and counts. */
export const ACROSS = 136;
export const DOWN = 112;
