import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useRef, useState } from "react";

import { counted, number } from "../wording";
import { length, levels, moments, short, stretch } from "./axes";
import { FATES, readIn, type Span, sum } from "./feed";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [184, 50, 22, 10, 26];
const FLOOR = HEIGHT - BOTTOM;
const THINNEST = 1.5;

/** Stacked bars. As a slider over its spans, it is read out and moved by the arrow keys. */
export function Chart({ spans, seconds }: { spans: Span[]; seconds: number }) {
  const [box, width] = useWidth();
  const [picked, pick] = useState<number>();
  const counts = spans.map(readIn);
  const marks = levels(Math.max(...counts));
  const first = spans[0]?.start ?? 0;
  const band = Math.max(width - LEFT - RIGHT, 0) / spans.length;
  const x = (time: number) => LEFT + ((time - first) / seconds) * band;
  const tall = (count: number) => ((FLOOR - TOP) * count) / (marks.at(-1) ?? 1);

  const pickedIndex = spans.findIndex((span) => span.start === picked);
  const latest = counts.findLastIndex(Boolean);
  const index = pickedIndex >= 0 ? pickedIndex : latest >= 0 ? latest : spans.length - 1;
  const span = spans[index];
  const move = (to: number) => pick(spans[Math.min(Math.max(to, 0), spans.length - 1)]?.start);

  function onKeyDown(event: KeyboardEvent) {
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!by) return;
    event.preventDefault();
    move(index + by);
  }

  function onPointerMove({ clientX, currentTarget }: PointerEvent) {
    move(Math.floor((clientX - currentTarget.getBoundingClientRect().left - LEFT) / band));
  }

  return (
    <figure className="chart" ref={box}>
      <svg
        width={width}
        height={HEIGHT}
        tabIndex={0}
        role="slider"
        aria-label="Records over time"
        aria-valuemin={1}
        aria-valuemax={spans.length}
        aria-valuenow={index + 1}
        aria-valuetext={span && told(span, seconds)}
        onKeyDown={onKeyDown}
        onPointerMove={onPointerMove}
        onFocus={() => move(index)}
        onPointerLeave={() => pick(undefined)}
        onBlur={() => pick(undefined)}
      >
        {span && pickedIndex >= 0 && (
          <rect className="picked" x={x(span.start)} y={TOP} width={band} height={FLOOR - TOP} />
        )}
        {marks.map((count) => (
          <g key={count} transform={`translate(0 ${Math.round(FLOOR - tall(count)) + 0.5})`}>
            <line x1={LEFT} x2={width - RIGHT} />
            <text x={LEFT - 8} dy="0.32em" textAnchor="end">
              {short(count)}
            </text>
          </g>
        ))}
        {moments(first, first + seconds * spans.length, Math.floor(width / 90)).map((mark) => (
          <g key={mark.time} transform={`translate(${x(mark.time)} ${FLOOR})`}>
            <line y2={5} />
            <text y={18} textAnchor="middle">
              {mark.label}
            </text>
          </g>
        ))}
        {spans.map((each) => (
          <Bar key={each.start} span={each} x={x(each.start)} band={band} tall={tall} />
        ))}
      </svg>
      {span && pickedIndex >= 0 && (
        <Reading
          span={span}
          seconds={seconds}
          side={
            index < spans.length / 2
              ? { left: x(span.start) + band + 8 }
              : { right: width - x(span.start) + 8 }
          }
        />
      )}
      <figcaption className="muted">
        {counted(sum(counts), "record")} in this period. A bar is {length(seconds)}
        {latest >= 0 && `, and the highest has ${number(Math.max(...counts))}`}.
      </figcaption>
    </figure>
  );
}

function Bar(props: { span: Span; x: number; band: number; tall: (count: number) => number }) {
  const { span, x, band, tall } = props;
  const heights = FATES.map(({ name }) => span[name] && Math.max(tall(span[name]), THINNEST));
  return FATES.map(
    ({ name, tone }, index) =>
      span[name] > 0 && (
        <rect
          key={name}
          data-tone={tone}
          x={x + 0.14 * band}
          y={FLOOR - sum(heights.slice(0, index + 1))}
          width={0.72 * band}
          height={heights[index]}
        />
      ),
  );
}

function Reading(props: { span: Span; seconds: number; side: { left?: number; right?: number } }) {
  const { span, seconds, side } = props;
  return (
    <div className="chart-reading" style={side} aria-hidden>
      <b>{stretch(span.start, seconds)}</b>
      {FATES.map(({ name, tone }) => (
        <p key={name} className="row">
          <span className="fate spacer" data-tone={tone}>
            {name}
          </span>
          {number(span[name])}
        </p>
      ))}
    </div>
  );
}

function told(span: Span, seconds: number): string {
  const fates = FATES.map(({ name }) => `${number(span[name])} ${name}`).join(", ");
  return `${stretch(span.start, seconds)}: ${counted(readIn(span), "record")}, ${fates}`;
}

function useWidth() {
  const box = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return [box, width] as const;
}
