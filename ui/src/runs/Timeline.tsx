import { Status } from "../parts/Status";
import { counted } from "../wording";
import { isRunning, type Task, type WholeRun } from "./run";
import { duration, secondsSince, useNow } from "./time";

const TONES: Record<string, string> = {
  running: "blue",
  ok: "good",
  recovered: "warning",
  stopped: "warning",
  failed: "bad",
  died: "bad",
};

/** Each task as a bar, from when it started to when it ended. */
export function Timeline({ run }: { run: WholeRun }) {
  const now = useNow(isRunning(run));
  const origin = Math.min(...run.timeline.map(({ started }) => Date.parse(started)));
  const spans = run.timeline.map((task) => ({
    task,
    start: (Date.parse(task.started) - origin) / 1000,
    seconds: isRunning(task) ? secondsSince(task.started, now) : task.seconds,
  }));
  const total = Math.max(0.001, ...spans.map(({ start, seconds }) => start + (seconds ?? 0)));
  const percent = (seconds: number) => `${(100 * seconds) / total}%`;
  return (
    <table className="table timeline" aria-label="Tasks">
      <thead>
        <tr>
          <th>Task</th>
          <th>Status</th>
          <th>
            <span className="row">
              <span className="spacer">Timeline</span>
              {duration(total)}
            </span>
          </th>
          <th className="number">Took</th>
        </tr>
      </thead>
      <tbody>
        {spans.map(({ task, start, seconds }) => (
          <tr key={task.name}>
            <TaskName task={task} />
            <td>
              <Status of={task.status} />{" "}
              {task.tries > 1 && <small className="muted">{task.tries} tries</small>}
            </td>
            <td>
              {seconds !== null && (
                <div className="timeline-track" data-tone={TONES[task.status] ?? "muted"}>
                  <span style={{ width: percent(start) }} />
                  <i style={{ width: percent(seconds) }} />
                </div>
              )}
              {task.error && task.name !== run.failure?.task && (
                <small className="timeline-error muted">{task.error}</small>
              )}
            </td>
            <td className="number">{seconds !== null && duration(seconds)}</td>
          </tr>
        ))}
        {run.tasks_left_out > 0 && (
          <tr>
            <td colSpan={4} className="muted">
              And {counted(run.tasks_left_out, "more task")}, which{" "}
              <code>rowmill runs {run.number}</code> lists
            </td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

function TaskName({ task }: { task: Task }) {
  const cut = task.name.lastIndexOf("/") + 1;
  const depth = task.name.match(/[/[]/g)?.length ?? 0;
  return (
    <th scope="row" style={{ paddingLeft: 14 + 14 * depth }}>
      <span className="muted">{task.name.slice(0, cut)}</span>
      {task.name.slice(cut)}
    </th>
  );
}
