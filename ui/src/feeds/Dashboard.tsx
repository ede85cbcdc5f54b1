import { Notice } from "../parts/Notice";
import { Tabs } from "../parts/Tabs";
import { counted, number } from "../wording";
import { Ago } from "./Ago";
import { Chart } from "./Chart";
import { Counters } from "./Counters";
import { FATES, type Group, isServed, lastInput, type Standing, sum, total } from "./feed";
import { KeyLookup } from "./KeyLookup";
import { Panel } from "./Panel";
import { Events, Rejects } from "./Recent";
import { type Period, PERIOD_NAMES } from "./standing";

interface Props {
  state: string;
  standing: Standing;
  period: Period;
  onPeriod: (period: Period) => void;
}

export function Dashboard({ state, standing, period, onPeriod }: Props) {
  const { groups } = standing;
  return (
    <>
      <Problems groups={groups} />
      <Totals standing={standing} />
      <div className="feed-columns">
        <div className="stack">
          <Panel
            title="Throughput"
            tools={<Tabs label="Period" tabs={PERIOD_NAMES} chosen={period} onChoose={onPeriod} />}
          >
            <Chart spans={standing.spans} seconds={standing.seconds} />
          </Panel>
          <Events state={state} groups={groups} />
          <Rejects state={state} groups={groups} />
        </div>
        <div className="stack">
          <KeyLookup state={state} hasGroups={groups.length > 1} />
          <Counters groups={groups} />
        </div>
      </div>
    </>
  );
}

/** What several groups suffer from is said once. */
function Problems({ groups }: { groups: Group[] }) {
  return [...new Set(groups.flatMap((group) => group.problems))].map((problem, index) => {
    const names = groups.filter((each) => each.problems.includes(problem)).map((each) => each.name);
    const place = names.length < groups.length ? `in ${names.join(", ")}, ` : "";
    return <Notice key={index}>{place + problem}</Notice>;
  });
}

function Totals({ standing: { groups, unit } }: { standing: Standing }) {
  return (
    <dl className="card feed-totals">
      <div>
        <dt>Read</dt>
        <dd>{number(total(groups, "read"))}</dd>
      </div>
      {FATES.map(({ name, tone }) => (
        <div key={name}>
          <dt className="fate" data-tone={tone}>
            {name}
          </dt>
          <dd>{number(total(groups, name))}</dd>
        </div>
      ))}
      <div>
        <dt>{isServed(groups) ? "Backlog" : "Backlog when it stopped"}</dt>
        <dd>{counted(sum(groups.map((group) => group.backlog)), unit)}</dd>
      </div>
      <div>
        <dt>Last input</dt>
        <dd>
          <Ago time={lastInput(groups)} />
        </dd>
      </div>
    </dl>
  );
}
