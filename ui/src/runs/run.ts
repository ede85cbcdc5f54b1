/** What the server tells of a run. */

export interface Failure {
  message: string;
  task: string | null;
  step: string | null;
  where: string | null;
  /** The project's file that holds the step or the task. */
  file: string | null;
}

export interface Run {
  id: string;
  /** In the history. There is none at first, or if the project keeps no history. */
  number: number | null;
  file: string;
  environment: string | null;
  status: string;
  started: string;
  seconds: number | null;
  failure: Failure | null;
  /** If this server started it, a name for it that never changes. */
  child: string | null;
  /** How often it has been asked to stop. */
  cancels: number;
  rows_read: number | null;
}

export interface RowCount {
  verb: "read" | "rejected" | "written" | "passed";
  step: string;
  rows: number;
  path: string;
}

export interface CountedRun extends Run {
  rows: RowCount[];
  /** How much of each source has been read, where its size is known. */
  shares: Record<string, number>;
}

export interface Task {
  name: string;
  status: string;
  started: string;
  seconds: number | null;
  tries: number;
  error: string | null;
}

export interface WholeRun extends CountedRun {
  params: Record<string, string | null>;
  resumes: number | null;
  timeline: Task[];
  tasks_left_out: number;
  can_repeat: boolean;
  can_resume: boolean;
}

export const isRunning = (run?: { status: string } | null) => run?.status === "running";
export const titleOf = (run: Run) => (run.number ? `Run ${run.number}` : "Run");
