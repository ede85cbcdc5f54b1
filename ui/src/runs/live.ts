import { useQuery } from "@tanstack/react-query";

import { get } from "../api";
import { type CountedRun, isRunning } from "./run";

export interface LiveRun extends CountedRun {
  /** Rows so far, by `step` or `step.output`. In a job these start with `task/`. */
  counts: Record<string, number>;
  /** The status of each task that has started, by `task` or `outer/inner`. */
  tasks: Record<string, string>;
}

/** The milliseconds between looks at a run that is going on. */
export const PULSE = 250;

/** The run of the file that this server started last. */
export function useLatestRun(file: string): LiveRun | undefined {
  const { data } = useQuery({
    queryKey: ["runs", "latest", file],
    queryFn: ({ signal }) => get<LiveRun | null>("runs/latest", { file }, signal),
    refetchInterval: ({ state }) => isRunning(state.data) && (state.error ? 2000 : PULSE),
  });
  return data ?? undefined;
}
