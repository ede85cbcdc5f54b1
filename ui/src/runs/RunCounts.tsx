import { useState } from "react";

import { Button } from "../parts/Button";
import { number } from "../wording";
import { type CountedRun, isRunning } from "./run";

const TONES = { read: "blue", rejected: "warning", written: "good", passed: "muted" };

export function RunCounts({ run }: { run: CountedRun }) {
  const [showsLinks, showLinks] = useState(false);
  if (!run.rows.length) {
    return <p className="run-none muted">None counted{isRunning(run) && " yet"}.</p>;
  }
  const ends = run.rows.filter(({ verb }) => verb !== "passed");
  return (
    <>
      <table className="table run-counts" aria-label="Row counts">
        <tbody>
          {(showsLinks ? run.rows : ends).map(({ verb, step, rows, path }) => (
            <tr key={`${verb} ${step}`}>
              <td data-tone={rows ? TONES[verb] : "muted"}>{verb}</td>
              <th scope="row" className="clipped" title={`${step} ${path}`}>
                {step} {path && <small className="muted">{path}</small>}
              </th>
              <td className="number">{number(rows)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {ends.length < run.rows.length && (
        <Button look="quiet" className="run-more" onClick={() => showLinks(!showsLinks)}>
          {showsLinks ? "Hide" : "Show"} the rows at every step
        </Button>
      )}
    </>
  );
}

/** How far the sources have been read, if that is known of each. */
export function RunProgress({ run }: { run: CountedRun }) {
  if (!isRunning(run)) return null;
  const shares = run.rows.filter(({ verb }) => verb === "read").map(({ step }) => run.shares[step]);
  const unfinished = shares.filter((share) => share !== 1);
  const share = unfinished.length === 1 ? unfinished[0] : undefined;
  return <progress className="run-progress" aria-label="Progress" value={share} />;
}
