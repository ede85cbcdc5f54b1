import {
  BaseEdge,
  type EdgeProps,
  getBezierPath,
  type InternalNode,
  useInternalNode,
} from "@xyflow/react";
import { memo } from "react";

import { number } from "../wording";
import { TILE, type WireEdge } from "./drawing";

export const Wire = memo(function Wire(props: EdgeProps<WireEdge>) {
  const { data } = props;
  const source = useInternalNode(props.source);
  const target = useInternalNode(props.target);
  if (!data || !source || !target) return null;
  const [path, x, y, head] =
    data.course === "arched"
      ? arched(source, target)
      : data.course === "curved" && props.targetX > props.sourceX
        ? curved(props)
        : direct(source, target);
  const text = [data.label, data.rows === undefined ? "" : number(data.rows)].filter(Boolean);
  return (
    <g
      className="wire"
      data-tone={data.tone}
      data-side={data.isSide || undefined}
      data-live={data.isLive || undefined}
    >
      <BaseEdge path={path} />
      <path className="head" d="M0 0l-7 -4v8z" transform={head} />
      {text.map((line, index) => (
        <text
          key={index}
          x={x}
          y={y - 6 + index * 20}
          className={line === data.label ? "name" : "count"}
        >
          {line}
        </text>
      ))}
    </g>
  );
});

/** A path, its middle, and where its arrowhead goes. */
type Course = [path: string, x: number, y: number, head: string];

function curved(ends: EdgeProps<WireEdge>): Course {
  const [path, x, y] = getBezierPath({ ...ends, targetX: ends.targetX - 5 });
  return [path, x, y, `translate(${ends.targetX + 1} ${ends.targetY})`];
}

/** Over the tiles that are in its way. */
function arched({ position: from }: InternalNode, { position: to }: InternalNode): Course {
  const [start, end] = [from.y - TILE / 2, to.y - TILE / 2];
  const path = `M${from.x} ${start}C${from.x} ${start - 48} ${to.x} ${end - 48} ${to.x} ${end - 6}`;
  return [path, (from.x + to.x) / 2, start - 36, `translate(${to.x} ${end}) rotate(90)`];
}

/** A straight line for a link that goes up, down or back, as Kettle's and Talend's may. */
function direct(source: InternalNode, target: InternalNode): Course {
  const [from, to] = [source.position, target.position];
  const [across, down] = [to.x - from.x, to.y - from.y];
  const isSteep = Math.abs(down) > Math.abs(across);
  const clear = (node: InternalNode, isUpper: boolean) =>
    isSteep
      ? ((node.height ?? TILE) / 2 + (isUpper ? 22 : 4)) / Math.abs(down)
      : (TILE / 2 + 8) / (Math.abs(across) || 1);
  const [start, end] = [clear(source, down > 0), 1 - clear(target, down < 0)];
  const along = (share: number) => [from.x + across * share, from.y + down * share] as const;
  const angle = (Math.atan2(down, across) * 180) / Math.PI;
  const path = `M${along(start).join(" ")}L${along(end).join(" ")}`;
  return [path, ...along((start + end) / 2), `translate(${along(end).join(" ")}) rotate(${angle})`];
}
