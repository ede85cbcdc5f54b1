import { isRunning, type Run } from "./run";
import { duration, secondsSince, useNow } from "./time";

export function Took({ run }: { run: Run }) {
  const now = useNow(isRunning(run));
  const seconds = isRunning(run) ? secondsSince(run.started, now) : run.seconds;
  return seconds === null ? null : <span className="run-took">{duration(seconds)}</span>;
}
