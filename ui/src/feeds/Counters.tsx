import type { ReactNode } from "react";

import { number } from "../wording";
import { Ago } from "./Ago";
import { type Group, sum } from "./feed";
import { Panel } from "./Panel";

const SECTIONS = [
  ["metrics", "Counted"],
  ["state", "Keys and buckets held"],
  ["rejects_held", "Rejects held"],
  ["profiles", "Profile versions"],
] as const;

export function Counters({ groups }: { groups: Group[] }) {
  const hasTotal = groups.length > 1;

  function line(name: string, cell: (group: Group) => ReactNode, all?: number) {
    return (
      <tr key={name}>
        <th scope="row">{name}</th>
        {groups.map((group) => (
          <td key={group.name}>{cell(group)}</td>
        ))}
        {hasTotal && <td className="all">{all !== undefined && number(all)}</td>}
      </tr>
    );
  }

  const added = (name: string, count: (group: Group) => number) =>
    line(name, (group) => number(count(group)), sum(groups.map(count)));

  return (
    <Panel title="Counters by group">
      <div className="feed-scroll" tabIndex={0} role="group" aria-label="Counters">
        <table className="table feed-counters">
          <thead>
            <tr>
              <th scope="col">Group</th>
              {groups.map(({ name }) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
              {hasTotal && <th scope="col">All</th>}
            </tr>
          </thead>
          <tbody>
            {line("process", (group) => (group.running ? "running" : "stopped"))}
            {line("health", (group) => (group.healthy ? "healthy" : <em>unhealthy</em>))}
            {line("last input", (group) => (
              <Ago time={group.last_input} />
            ))}
            {added("backlog", (group) => group.backlog)}
            {added("parcels to deliver", (group) => group.outbox)}
          </tbody>
          {SECTIONS.map(([section, title]) => {
            const names = new Set(groups.flatMap((group) => Object.keys(group[section])));
            return (
              names.size > 0 && (
                <tbody key={section}>
                  <tr>
                    <th scope="rowgroup" colSpan={groups.length + 1 + Number(hasTotal)}>
                      {title}
                    </th>
                  </tr>
                  {[...names].map((name) =>
                    section === "profiles"
                      ? line(name, (group) => group.profiles[name])
                      : added(name, (group) => group[section][name] ?? 0),
                  )}
                </tbody>
              )
            );
          })}
        </table>
      </div>
    </Panel>
  );
}
