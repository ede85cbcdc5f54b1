export interface LiveRun {
  status: string;
  /** Rows so far, by `step` or `step.output`. In a job these start with `task/`. */
  counts: Record<string, number>;
  /** The status of each task that has started, by `task` or `outer/inner`. */
  tasks: Record<string, string>;
  failure: { message: string; task: string | null; step: string | null } | null;
}

export function useLatestRun(file: string): LiveRun | undefined {
  return file ? undefined : undefined;
}
