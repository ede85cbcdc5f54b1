import "./runs.css";

import { useQuery, useQueryClient } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { type ReactNode, useEffect } from "react";

import { get } from "../api";
import { Empty, Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { Status } from "../parts/Status";
import { fileLink, go, runLink, runsLink } from "../routes";
import { sentence } from "../wording";
import { isRunning, type Run, titleOf, type WholeRun } from "./run";
import { AgainButton, CancelButton } from "./RunActions";
import { RunCounts, RunProgress } from "./RunCounts";
import { RunFailure } from "./RunFailure";
import { RunLog } from "./RunLog";
import { moment } from "./time";
import { Timeline } from "./Timeline";
import { Took } from "./Took";

export function RunScreen({ id }: { id: string }) {
  const { data: run, error } = useQuery({
    queryKey: ["runs", "one", id],
    queryFn: ({ signal }) => get<WholeRun>(`runs/${encodeURIComponent(id)}`, {}, signal),
    refetchInterval: ({ state }) => isRunning(state.data) && 400,
  });
  const client = useQueryClient();
  useEffect(() => {
    if (!run || run.id === id) return;
    // It has got its number, which makes an address that outlasts the server.
    client.setQueryData(["runs", "one", run.id], run);
    location.replace(runLink(run.id));
  }, [client, id, run]);
  if (!run) {
    if (!error) return <Waiting />;
    return (
      <Empty icon={SearchX} title={sentence(error.message)}>
        <a href={runsLink}>All runs</a>
      </Empty>
    );
  }
  const params = Object.entries(run.params);
  return (
    <div className="screen run-screen">
      <Heading run={run} />
      {error && <Notice tone="warning">{error.message}</Notice>}
      <RunFailure run={run} />
      {run.status === "died" && !run.failure && (
        <Notice>The process is gone and left no word, as after a kill or a power cut.</Notice>
      )}
      {run.timeline.length > 0 && (
        <div className="card">
          <Timeline run={run} />
        </div>
      )}
      <div className="run-columns">
        <Section title="Rows">
          <RunCounts run={run} />
        </Section>
        {params.length > 0 && (
          <Section title="Parameters">
            <table className="table run-params">
              <tbody>
                {params.map(([name, value]) => (
                  <tr key={name}>
                    <th scope="row">{name}</th>
                    <td className="mono">{value ?? <i className="muted">null</i>}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </Section>
        )}
      </div>
      {run.child ? (
        <Section title="Log">
          <RunLog child={run.child} />
        </Section>
      ) : (
        <p className="muted">This server did not start the run, so it does not have its log.</p>
      )}
    </div>
  );
}

function Heading({ run }: { run: WholeRun }) {
  const open = (started: Run) => go(runLink(started.id));
  return (
    <header className="run-heading">
      <div className="row">
        <a href={runsLink}>Runs</a>
        <span className="muted">/</span>
        <h1>{titleOf(run)}</h1>
        <span role="status">
          <Status of={run.status} />
        </span>
        <RunProgress run={run} />
        <span className="spacer" />
        <CancelButton run={run} />
        {run.can_repeat && !isRunning(run) && <AgainButton run={run} onStarted={open} />}
        {run.can_resume && !isRunning(run) && <AgainButton run={run} onStarted={open} resume />}
      </div>
      <dl>
        <Fact name="File">
          <a href={fileLink(run.file)}>{run.file}</a>
        </Fact>
        {run.environment && <Fact name="Environment">{run.environment}</Fact>}
        <Fact name="Started">{moment(run.started)}</Fact>
        {(isRunning(run) || run.seconds !== null) && (
          <Fact name={isRunning(run) ? "So far" : "Took"}>
            <Took run={run} />
          </Fact>
        )}
        {run.resumes && (
          <Fact name="Resumes">
            <a href={runLink(run.resumes)}>Run {run.resumes}</a>
          </Fact>
        )}
      </dl>
    </header>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt className="muted">{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="run-section" aria-label={`${title} of the run`}>
      <h2>{title}</h2>
      <div className="card">{children}</div>
    </section>
  );
}
