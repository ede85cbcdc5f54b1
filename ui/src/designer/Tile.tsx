import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { Clock, Maximize2 } from "lucide-react";
import { memo, useEffect, useRef } from "react";

import { Status } from "../parts/Status";
import { sentence } from "../wording";
import type { TileNode } from "./drawing";
import { TONES } from "./findings";
import { KindIcon } from "./icons";
import { FAILED, INPUT, MAIN, REJECTS } from "./links";

const at = (offset: number) => ({ top: `calc(50% + ${offset}px)` });

function Drawn({ id, data }: NodeProps<TileNode>) {
  const { name, kind, inlets, ports, problem, status } = data;
  useHandles(id, JSON.stringify([inlets, ports]));
  const isNamed = name.replace(/_\d+$/, "") !== kind.kind;
  const isWrong = problem && problem.kind !== "later";
  return (
    <div
      className="tile"
      data-off={data.isOff || undefined}
      data-tone={isWrong ? TONES[problem.kind] : "muted"}
    >
      <KindIcon kind={kind} />
      {inlets.map(({ name: inlet, offset }) => (
        <Handle
          key={inlet}
          id={inlet}
          type="target"
          position={Position.Left}
          isConnectableStart={false}
          style={at(offset)}
        >
          {inlet !== INPUT && <span>{inlet}</span>}
        </Handle>
      ))}
      {ports.map(({ name: port, offset, isUsed }) => (
        <Handle
          key={port}
          id={port}
          type="source"
          position={Position.Right}
          className={isUsed ? "used" : "unused"}
          data-tone={port === REJECTS || port === FAILED ? "bad" : "muted"}
          style={at(offset)}
        >
          {port !== MAIN && !isUsed && <span>{port}</span>}
        </Handle>
      ))}
      {problem && !(status && !isWrong) && (
        <span className="badge" title={sentence(problem.message)}>
          {isWrong ? "!" : <Clock />}
        </span>
      )}
      {status && !isWrong && <Status of={status} brief />}
      {data.opens && <Maximize2 className="opens" />}
      <div className="caption">
        <b title={name}>{name}</b>
        {isWrong ? (
          <small>{sentence(problem.message)}</small>
        ) : (
          isNamed && <small>{kind.title}</small>
        )}
        {data.isResult && !isWrong && <small>The subflow&apos;s result</small>}
      </div>
    </div>
  );
}

/** React Flow measures a tile's handles when it first draws it, and must hear of any change. */
function useHandles(id: string, handles: string): void {
  const update = useUpdateNodeInternals();
  const measured = useRef(handles);
  useEffect(() => {
    if (measured.current !== handles) update(id);
    measured.current = handles;
  }, [id, handles, update]);
}

const told = ({ kind, ...rest }: TileNode["data"]) => kind.kind + JSON.stringify(rest);

export const Tile = memo(Drawn, (a, b) => a.data === b.data || told(a.data) === told(b.data));
