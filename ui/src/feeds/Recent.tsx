import { useState } from "react";

import { get } from "../api";
import { Notice } from "../parts/Notice";
import { moment } from "../runs/time";
import { number } from "../wording";
import { type Dated, type Group, sum, total, useWatched } from "./feed";
import { Panel } from "./Panel";

interface Props {
  state: string;
  groups: Group[];
}

/** The last rows that went to a sink: at first, one that a trigger's ids reach. */
export function Events({ state, groups }: Props) {
  const { data, error } = useWatched(["events", state], (signal) =>
    get<(Dated & { sink: string })[]>("feeds/events", { state }, signal),
  );
  const [chosen, choose] = useState<string>();
  const shown =
    data?.find(({ sink }) => sink === chosen) ??
    data?.find(({ sample }) => sample.columns.some(({ name }) => name === "event_id")) ??
    data?.[0];
  const sinks = shown && (
    <select aria-label="Sink" value={shown.sink} onChange={({ target }) => choose(target.value)}>
      {data?.map(({ sink }) => (
        <option key={sink} value={sink}>
          {sink} ({number(total(groups, `${sink}.written`))})
        </option>
      ))}
    </select>
  );
  return (
    <Panel title="Recent events" tools={sinks}>
      {error && <Notice>{error.message}</Notice>}
      {shown ? (
        <Rows label="Events" dated={shown} groups={groups} />
      ) : (
        data && <p className="feed-none">No rows have gone to a sink of late.</p>
      )}
    </Panel>
  );
}

export function Rejects({ state, groups }: Props) {
  const steps = [...new Set(groups.flatMap((group) => Object.keys(group.rejects_held)))];
  const held = (name: string) => sum(groups.map((group) => group.rejects_held[name] ?? 0));
  const [chosen, choose] = useState("");
  const step = steps.find((each) => each === chosen);
  const { data, error } = useWatched(
    ["rejects", state, step],
    (signal) => get<Dated | null>("feeds/rejects", { state, step }, signal),
    { keepsLast: true },
  );
  const filter = steps.length > 0 && (
    <select aria-label="Step" value={step ?? ""} onChange={({ target }) => choose(target.value)}>
      <option value="">All steps ({number(sum(steps.map(held)))})</option>
      {steps.map((name) => (
        <option key={name} value={name}>
          {name} ({number(held(name))})
        </option>
      ))}
    </select>
  );
  return (
    <Panel title="Recent rejects" tools={filter}>
      {error && <Notice>{error.message}</Notice>}
      {data && <Rows label="Rejects" dated={data} groups={groups} />}
      {data === null && <p className="feed-none">No rejects are held.</p>}
    </Panel>
  );
}

function Rows({ label, dated, groups }: { label: string; dated: Dated; groups: Group[] }) {
  const { columns, rows } = dated.sample;
  const hasGroups = groups.length > 1;
  return (
    <div className="feed-scroll feed-recent" tabIndex={0} role="group" aria-label={label}>
      <table className="table">
        <thead>
          <tr>
            <th scope="col">Arrived</th>
            {hasGroups && <th scope="col">Group</th>}
            {columns.map(({ name, type }) => (
              <th key={name} scope="col" title={type}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {dated.arrivals.map(({ time, group }, index) => (
            <tr key={index}>
              <td className="muted">{moment(time).replace("Today, ", "")}</td>
              {hasGroups && <td className="muted">{group}</td>}
              {rows[index]?.map((cell, column) => (
                <td key={column} title={cell && cell.length > 40 ? cell : undefined}>
                  {cell ?? <i className="muted">null</i>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
