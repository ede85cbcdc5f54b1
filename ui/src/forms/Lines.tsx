import { GripVertical, Plus, X } from "lucide-react";
import { type DragEvent, type KeyboardEvent, type ReactNode, use, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { Button } from "../parts/Button";
import { FormContext } from "./context";

export interface Line {
  id: number;
}

interface Props<T> {
  label: string;
  lines: T[];
  onChange: (lines: T[]) => void;
  blank: (id: number) => T;
  children: (line: T, index: number) => ReactNode;
  /** More buttons, beside Add. */
  actions?: ReactNode;
  adding?: string;
  /** There is just one line, and nothing in it. */
  isBlank?: boolean;
}

const CONTROLS = "input, textarea, select:not(.shape-choice), [contenteditable]";

export function nextId(lines: Line[]): number {
  return Math.max(-1, ...lines.map(({ id }) => id)) + 1;
}

export function moved<T>(items: T[], from: number, to: number): T[] {
  if (to < 0 || to >= items.length) return items;
  return items.toSpliced(from, 1).toSpliced(to, 0, items[from] as T);
}

/** Items to add, remove and reorder. Enter goes to the next field; Alt+arrow moves a line. */
export function Lines<T extends Line>(props: Props<T>) {
  const { label, lines, onChange } = props;
  const { readOnly } = use(FormContext);
  const frame = useRef<HTMLDivElement>(null);
  const [drag, setDrag] = useState<{ from: number; to: number }>();

  function changeAndFocus(changed: T[], index: number) {
    flushSync(() => onChange(changed));
    const line = frame.current?.children[Math.min(index, changed.length - 1)];
    (line?.querySelector<HTMLElement>(CONTROLS) ?? frame.current?.querySelector("button"))?.focus();
  }
  const add = () => changeAndFocus([...lines, props.blank(nextId(lines))], lines.length);

  function onKeyDown(event: KeyboardEvent, index: number) {
    const target = event.target as HTMLElement;
    const by = event.altKey && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const isPlainEnter =
      event.key === "Enter" && !(event.shiftKey || event.ctrlKey || event.metaKey);
    if (by) onChange(moved(lines, index, index + by));
    else if (isPlainEnter && target.matches("input, [aria-multiline=false]")) {
      const controls = [...(frame.current?.querySelectorAll<HTMLElement>(CONTROLS) ?? [])];
      const next = controls[controls.indexOf(target) + 1];
      if (next) next.focus();
      else add();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const dragging = (index: number) =>
    drag && {
      "data-drop":
        drag.to !== index || drag.from === index
          ? undefined
          : drag.from < index
            ? "after"
            : "before",
      onDragOver(event: DragEvent) {
        event.preventDefault();
        if (drag.to !== index) setDrag({ ...drag, to: index });
      },
      onDrop: () => onChange(moved(lines, drag.from, index)),
    };

  return (
    <div ref={frame} className="lines">
      {lines.map((line, index) => (
        <div
          key={line.id}
          className="line"
          onKeyDown={readOnly ? undefined : (event) => onKeyDown(event, index)}
          {...dragging(index)}
        >
          {!readOnly && lines.length > 1 && (
            <span
              className="grip"
              title="Drag to move, or press Alt+↑ or Alt+↓ in the line"
              draggable
              onDragStart={({ dataTransfer }) => {
                dataTransfer.setData("application/x-rowmill-line", String(index));
                setDrag({ from: index, to: index });
              }}
              onDragEnd={() => setDrag(undefined)}
            >
              <GripVertical />
            </span>
          )}
          {props.children(line, index)}
          {!readOnly && !props.isBlank && (
            <Button
              className="small remove"
              icon={X}
              label={`Remove line ${index + 1}`}
              onClick={() => changeAndFocus(lines.toSpliced(index, 1), index)}
            />
          )}
        </div>
      ))}
      {!readOnly && (
        <div className="line-actions">
          <Button className="small" look="quiet" icon={Plus} onClick={add}>
            {props.adding ?? (
              <>
                Add<span className="unseen"> to {label}</span>
              </>
            )}
          </Button>
          {props.actions}
        </div>
      )}
    </div>
  );
}
