import "./feeds.css";

import { Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { feedLink, feedsLink, fileLink, go } from "../routes";
import { useLatestRun } from "../runs/live";
import { RunFailure } from "../runs/RunFailure";
import { Dashboard } from "./Dashboard";
import { FeedActions } from "./FeedActions";
import { Health } from "./Health";
import { type Located, useLocated } from "./located";
import { useStanding } from "./standing";
import { Unstarted } from "./Unstarted";

export function FeedScreen({ name }: { name: string }) {
  const run = useLatestRun(name);
  const { located, state, error } = useLocated(name, run);
  const { standing, error: fault, ...period } = useStanding(state);
  const isUnstarted = located && (!state || standing === null);
  const problem = (error ?? fault)?.message;
  return (
    <div className="screen feed">
      <header className="row">
        <div className="spacer clipped">
          <div className="row feed-title">
            <a href={feedsLink}>Feeds</a>
            <span className="muted">/</span>
            <h1 className="clipped">{name}</h1>
            <span role="status">{standing && <Health groups={standing.groups} />}</span>
          </div>
          {located && <Whereabouts name={name} located={located} state={state} />}
        </div>
        {located?.file && <FeedActions name={name} run={run} groups={standing?.groups ?? []} />}
      </header>
      {problem && <Notice>{problem}</Notice>}
      {run && !standing?.groups.some((group) => group.problems.length) && <RunFailure run={run} />}
      {state && standing ? (
        <Dashboard key={state} state={state} standing={standing} {...period} />
      ) : isUnstarted ? (
        <Unstarted name={name} problem={located.problem} />
      ) : (
        !problem && <Waiting />
      )}
    </div>
  );
}

function Whereabouts(props: { name: string; located: Located; state: string | undefined }) {
  const { name, located, state } = props;
  return (
    <div className="row muted feed-whereabouts">
      {located.file && <a href={fileLink(located.file)}>Open {located.file}</a>}
      {located.states.length > 1 ? (
        <label className="row">
          State in
          <select value={state} onChange={({ target }) => go(feedLink(name, target.value))}>
            {located.states.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
      ) : (
        state && <span className="clipped">State in {state}</span>
      )}
    </div>
  );
}
