import "./runs.css";

import { ChevronLeft, ChevronRight, History } from "lucide-react";

import { Button } from "../parts/Button";
import { Empty, Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { Status } from "../parts/Status";
import { useProject } from "../project";
import { go, runLink, runsLink, useAddress } from "../routes";
import { counted } from "../wording";
import { useHistory } from "./history";
import { isRunning, type Run } from "./run";
import { moment } from "./time";
import { Took } from "./Took";

/** The filters and the page are in the address, so that Back returns to them. */
export function RunsScreen() {
  const address = useAddress();
  const file = address.get("file") ?? undefined;
  const failed = address.has("failed");
  const pages = address.getAll("before").map(Number);
  const { data, error } = useHistory({ file, failed, before: pages.at(-1) });
  const files = useProject().data?.files.filter(({ kind }) => kind !== "data") ?? [];

  function show(file: string | undefined, failed: boolean, pages: number[] = []) {
    const query = new URLSearchParams({ ...(file && { file }), ...(failed && { failed: "1" }) });
    for (const page of pages) query.append("before", String(page));
    go(`${runsLink}?${query}`);
  }

  return (
    <div className="screen">
      <header className="row runs-filters">
        <h1 className="spacer">Runs</h1>
        <label className="row">
          <input type="checkbox" checked={failed} onChange={() => show(file, !failed)} />
          Only failures
        </label>
        <select
          aria-label="File"
          value={file ?? ""}
          onChange={({ target }) => show(target.value, failed)}
        >
          <option value="">All files</option>
          {[...new Set([...files.map(({ path }) => path), ...(file ? [file] : [])])].map((path) => (
            <option key={path} value={path}>
              {path}
            </option>
          ))}
        </select>
      </header>
      {error && <Notice>{error.message}</Notice>}
      {!data ? (
        !error && <Waiting />
      ) : data.runs.length ? (
        <RunsTable runs={data.runs} />
      ) : (
        <Empty icon={History} title={file || failed ? "No such runs" : "No runs yet"}>
          <p>Runs show here, whether they start from this page, the command line or cron.</p>
        </Empty>
      )}
      {data && (pages.length > 0 || data.older !== null) && (
        <nav className="row" aria-label="Pages">
          <span className="spacer" />
          <Button
            icon={ChevronLeft}
            disabled={!pages.length}
            onClick={() => show(file, failed, pages.slice(0, -1))}
          >
            Newer
          </Button>
          <Button
            disabled={data.older === null}
            onClick={() => show(file, failed, [...pages, data.older ?? 0])}
          >
            Older <ChevronRight />
          </Button>
        </nav>
      )}
    </div>
  );
}

function RunsTable({ runs }: { runs: Run[] }) {
  return (
    <div className="card">
      <table className="table runs-table" aria-label="Runs">
        <thead>
          <tr>
            <th>Run</th>
            <th>Status</th>
            <th>File</th>
            <th>Started</th>
            <th className="number">Took</th>
            <th>Details</th>
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <tr key={run.child ?? run.id}>
              <td>
                <a href={runLink(run.id)}>{run.number ?? "new"}</a>
              </td>
              <td>
                <Status of={run.status} />
              </td>
              <th scope="row">
                {run.file} {run.environment && <small>{run.environment}</small>}
              </th>
              <td className="muted">{moment(run.started)}</td>
              <td className="number">
                <Took run={run} />
              </td>
              <td className="muted clipped">{details(run)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function details(run: Run): string {
  if (isRunning(run) && run.rows_read) return `${counted(run.rows_read, "row")} read`;
  if (!run.failure) return "";
  const { task, step, message } = run.failure;
  return [[task, step].filter(Boolean).join("/"), message].filter(Boolean).join(": ");
}
