import type { Column } from "../parts/RowsTable";
import type { Path } from "../values";

/** What the options of a step or a task may name. */
export interface Scope {
  /** Those of its main input, as far as the check knows them. */
  columns: Column[];
  /** The streams that it could read, as `step` or `step.output`, with their columns if known.
   * In a job, the other tasks. */
  streams: Map<string, Column[] | undefined>;
  /** Parameters and variables. */
  params: string[];

  /** The file that it is in, which the paths of other flows start from. */
  file?: string;
}

/** What the check found wrong, and with which option if it can tell. */
export interface Problem {
  message: string;
  path: Path;
  kind?: "error" | "gap" | "later";
}
