import "./runs.css";

import { Play } from "lucide-react";

import { Empty } from "../parts/Empty";
import { Status } from "../parts/Status";
import { runLink, runsLink } from "../routes";
import { useHistory } from "./history";
import { type LiveRun, useLatestRun } from "./live";
import { titleOf } from "./run";
import { CancelButton } from "./RunActions";
import { RunCounts, RunProgress } from "./RunCounts";
import { RunFailure } from "./RunFailure";
import { RunLog } from "./RunLog";
import { moment } from "./time";
import { Took } from "./Took";

/** The file's latest run, beside its earlier ones. It fills the height that it is given. */
export function RunPanel({ file }: { file: string }) {
  const run = useLatestRun(file);
  return (
    <div className="run-panel">
      {run ? (
        <Latest key={run.child} run={run} />
      ) : (
        <Empty icon={Play} title="Run it to follow its log and its rows here" />
      )}
      <aside>
        {run && (
          <>
            <h3>Rows</h3>
            <RunCounts run={run} />
          </>
        )}
        <Earlier file={file} except={run?.child} />
      </aside>
    </div>
  );
}

function Latest({ run }: { run: LiveRun }) {
  return (
    <section aria-label="Latest run">
      <header className="row">
        <span role="status">
          <Status of={run.status} />
        </span>
        <a href={runLink(run.id)}>{titleOf(run)}</a>
        <span className="muted">{moment(run.started)}</span>
        <Took run={run} />
        <RunProgress run={run} />
        <span className="spacer" />
        <CancelButton run={run} />
      </header>
      <RunFailure run={run} />
      {run.child && <RunLog child={run.child} />}
    </section>
  );
}

function Earlier({ file, except }: { file: string; except?: string | null }) {
  const { data } = useHistory({ file, limit: 8 });
  const runs = data?.runs.filter((run) => !except || run.child !== except) ?? [];
  return (
    <>
      <div className="row">
        <h3 className="spacer">Earlier runs</h3>
        {runs.length > 0 && <a href={`${runsLink}?${new URLSearchParams({ file })}`}>All</a>}
      </div>
      {data && !runs.length && <p className="run-none muted">None.</p>}
      <ul className="runs-earlier">
        {runs.map((run) => (
          <li key={run.id}>
            <a href={runLink(run.id)} className="row">
              <Status of={run.status} brief />
              {titleOf(run)}
              <span className="muted spacer clipped">{moment(run.started)}</span>
              <Took run={run} />
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}
