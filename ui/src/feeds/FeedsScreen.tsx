import "./feeds.css";

import { Radio } from "lucide-react";

import { get } from "../api";
import { Empty, Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { useProject } from "../project";
import { feedLink } from "../routes";
import { counted, number, sentence } from "../wording";
import { Ago } from "./Ago";
import { lastInput, readIn, type Span, type Standing, sum, total, useWatched } from "./feed";
import { Health } from "./Health";

interface Entry {
  name: string;
  file: string | null;
  state?: string;
  standing?: Standing | null;
  problem?: string;
}

const FIGURES = ["Read", "Rejected", "Backlog", "Last input"];

export function FeedsScreen() {
  const { data, error } = useWatched(["all"], (signal) => get<Entry[]>("feeds", {}, signal), {
    every: 2000,
  });
  const problem = useProject().data?.problem;
  return (
    <div className="screen">
      <h1>Feeds</h1>
      {problem && <Notice>{problem}</Notice>}
      {error && <Notice>{error.message}</Notice>}
      {!data ? (
        !error && <Waiting />
      ) : data.length ? (
        <Entries entries={data} />
      ) : (
        <Empty icon={Radio} title="This project has no feeds">
          <p>
            A feed is a flow whose source never ends. Start a flow with <code>watch</code> or{" "}
            <code>read_kafka</code>, and it will be here.
          </p>
        </Empty>
      )}
    </div>
  );
}

function Entries({ entries }: { entries: Entry[] }) {
  const isRepeated = ({ name }: Entry) => entries.filter((each) => each.name === name).length > 1;
  return (
    <div className="card">
      <table className="table feeds-table">
        <thead>
          <tr>
            <th>Feed</th>
            <th>Health</th>
            <th>Last hour</th>
            {FIGURES.map((name) => (
              <th key={name} className="number">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {entries.map((entry) => (
            <tr key={`${entry.name} ${entry.state}`}>
              <th scope="row">
                <a href={feedLink(entry.name, entry.state)}>{entry.name}</a>
                <small className="muted">{remark(entry, isRepeated(entry))}</small>
              </th>
              {entry.standing ? (
                <Figures standing={entry.standing} />
              ) : (
                <td colSpan={FIGURES.length + 2} className="muted">
                  {sentence(entry.problem ?? "it has kept no state in this project")}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function remark({ name, file, state, standing }: Entry, isRepeated: boolean): string {
  const environment = standing?.environment;
  const which = environment ? `environment ${environment}` : isRepeated && state;
  return [file ? file !== name && file : "a state folder", which].filter(Boolean).join(" · ");
}

function Figures({ standing: { groups, spans, unit } }: { standing: Standing }) {
  return (
    <>
      <td>
        <Health groups={groups} />
      </td>
      <td>
        <Spark spans={spans} />
      </td>
      <td className="number">{number(total(groups, "read"))}</td>
      <td className="number">{number(total(groups, "rejected"))}</td>
      <td className="number">{counted(sum(groups.map((group) => group.backlog)), unit)}</td>
      <td className="number">
        <Ago time={lastInput(groups)} />
      </td>
    </>
  );
}

function Spark({ spans }: { spans: Span[] }) {
  const counts = spans.map(readIn);
  const most = Math.max(...counts);
  return (
    <svg
      className="spark"
      viewBox={`0 0 ${3 * counts.length} 26`}
      role="img"
      aria-label={counted(sum(counts), "record")}
    >
      {counts.map((count, index) => {
        const height = count ? Math.max(3, (26 * count) / most) : 1;
        const box = { x: 3 * index, y: 26 - height, width: 2, height };
        return <rect key={index} {...box} className={count ? undefined : "idle"} />;
      })}
    </svg>
  );
}
