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
  const { data, sourceX, targetX, targetY } = props;
  const source = useInternalNode(props.source);
  const target = useInternalNode(props.target);
  if (!data || !source || !target) return null;
  const [path, x, y, head] =
    targetX - sourceX > 24
      ? [
          ...(getBezierPath({ ...props, targetX: targetX - 5 }).slice(0, 3) as [
            string,
            number,
            number,
          ]),
          `translate(${targetX + 1} ${targetY})`,
        ]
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

/** A straight line for a link that goes up, down or back, as Kettle's and Talend's may. */
function direct(source: InternalNode, target: InternalNode): [string, number, number, string] {
  const [from, to] = [source.position, target.position];
  const [across, down] = [to.x - from.x, to.y - from.y];
  const isSteep = Math.abs(down) > Math.abs(across);
  const clear = (node: InternalNode, isUpper: boolean) =>
    isSteep
      ? ((node.height ?? TILE) / 2 + (isUpper ? 38 : 4)) / Math.abs(down)
      : (TILE / 2 + 8) / (Math.abs(across) || 1);
  const [start, end] = [clear(source, down > 0), 1 - clear(target, down < 0)];
  const along = (share: number) => [from.x + across * share, from.y + down * share] as const;
  const angle = (Math.atan2(down, across) * 180) / Math.PI;
  const path = `M${along(start).join(" ")}L${along(end).join(" ")}`;
  return [path, ...along((start + end) / 2), `translate(${along(end).join(" ")}) rotate(${angle})`];
}
