import { useEffect, useRef, useState } from "react";

import { namesIn } from "../sqlNames";

interface Wire {
  path: string;
  /** Whether one of its ends is under the pointer, or has the focus. */
  isLit: boolean;
  /** Whether one of its ends is scrolled out of sight. */
  isFaint: boolean;
}

const EVENTS = ["scroll", "focusin", "pointerover"];

/** A line from each column to what uses it. It follows the cards that it is drawn among. */
export function Wires() {
  const drawing = useRef<SVGSVGElement>(null);
  const [wires, setWires] = useState<Wire[]>([]);

  useEffect(() => {
    const board = drawing.current?.parentElement;
    if (!board) return;
    let frame = 0;
    const redraw = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => setWires(wiresOn(board)));
    };
    const [changes, sizes] = [new MutationObserver(redraw), new ResizeObserver(redraw)];
    for (const pane of board.querySelectorAll(".map-pane")) {
      changes.observe(pane, {
        subtree: true,
        childList: true,
        attributeFilter: ["data-expression", "data-source"],
      });
    }
    sizes.observe(board);
    for (const type of EVENTS) board.addEventListener(type, redraw, true);
    return () => {
      cancelAnimationFrame(frame);
      changes.disconnect();
      sizes.disconnect();
      for (const type of EVENTS) board.removeEventListener(type, redraw, true);
    };
  }, []);

  return (
    <svg ref={drawing} className="wires" aria-hidden>
      <marker id="wire-end" overflow="visible" markerUnits="userSpaceOnUse">
        <circle r={3.5} />
      </marker>
      {wires.map(({ path, isLit, isFaint }, index) => (
        <path key={index} d={path} className={isLit ? "lit" : isFaint ? "faint" : undefined} />
      ))}
    </svg>
  );
}

function wiresOn(board: HTMLElement): Wire[] {
  const all = (selector: string) => [...board.querySelectorAll<HTMLElement>(selector)];
  const sources = all("[data-source]");
  const uses = all("[data-expression]").map((field) => ({
    line: field.closest<HTMLElement>(".line, .option") ?? field,
    names: namesIn(field.dataset.expression ?? ""),
  }));
  const ends = [...sources, ...uses.map(({ line }) => line)];
  const chosen =
    ends.find((end) => end.matches(":hover")) ?? ends.find((end) => end.matches(":focus-within"));
  const named = Map.groupBy(sources, (source) => source.dataset.source?.toLowerCase());
  const pairs = uses.flatMap(({ line, names }) =>
    [...names].flatMap((name) => {
      // A variable hides the input's column of its name, but only from the outputs.
      const isOutput = !line.closest(".map-pane")?.nextElementSibling;
      const source = named.get(name)?.at(isOutput ? -1 : 0);
      return source ? [{ source, line, isLit: chosen === source || chosen === line }] : [];
    }),
  );
  const origin = board.getBoundingClientRect();
  const wires = pairs.flatMap(({ source, line, isLit }) => {
    const [from, to] = [endAt(source, origin), endAt(line, origin)];
    const isFaint = from.isHidden || to.isHidden;
    if (from.left >= to.left || (from.isHidden && to.isHidden)) return [];
    const middle = (from.right + to.left) / 2;
    return {
      path: `M${from.right} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.left} ${to.y}`,
      isLit,
      isFaint,
    };
  });
  const lit = new Set(pairs.flatMap(({ source, line, isLit }) => (isLit ? [source, line] : [])));
  const used = new Set(pairs.map(({ source }) => source));
  for (const end of ends) end.toggleAttribute("data-lit", lit.has(end));
  for (const source of sources) source.toggleAttribute("data-used", used.has(source));
  return wires.toSorted((a, b) => +a.isLit - +b.isLit);
}

/** Where a line meets the card that the element is in. */
function endAt(element: HTMLElement, origin: DOMRect) {
  const box = (selector: string) => (element.closest(selector) ?? element).getBoundingClientRect();
  const [own, card, pane] = [element.getBoundingClientRect(), box(".map-card"), box(".map-cards")];
  const middle = own.top + Math.min(own.height, 30) / 2;
  const y = Math.min(Math.max(middle, pane.top), pane.bottom);
  return {
    left: card.left - origin.left,
    right: card.right - origin.left,
    y: y - origin.top,
    isHidden: y !== middle,
  };
}
