import type { PointerEvent } from "react";

interface Props {
  label: string;
  /** The pane is to the right of it, or below it. */
  axis: "x" | "y";
  size: number;
  onResize: (size: number) => void;
}

export function Splitter({ label, axis, size, onResize }: Props) {
  const whole = axis === "x" ? innerWidth : innerHeight;
  const resize = (to: number) =>
    onResize(Math.round(Math.min(whole * 0.75, Math.max(axis === "x" ? 260 : 37, to))));
  const drag = ({ currentTarget, pointerId, clientX, clientY }: PointerEvent) =>
    currentTarget.hasPointerCapture(pointerId) &&
    resize(whole - (axis === "x" ? clientX : clientY));
  return (
    <div
      className={`splitter ${axis}`}
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={axis === "x" ? "vertical" : "horizontal"}
      aria-valuenow={Math.round((100 * size) / whole)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onKeyDown={({ key }) =>
        key.startsWith("Arrow") && resize(size + (/Left|Up/.test(key) ? 32 : -32))
      }
    />
  );
}
