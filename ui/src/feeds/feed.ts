/** What the server tells of a feed. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";

import type { Sample } from "../parts/RowsTable";

export const FATES = [
  { name: "passed", tone: "accent" },
  { name: "filtered", tone: "blue" },
  { name: "rejected", tone: "bad" },
] as const;

export type Span = Record<(typeof FATES)[number]["name"] | "start", number>;
type Counts = Record<string, number>;

export interface Group {
  name: string;
  running: boolean;
  healthy: boolean;
  problems: string[];
  last_input: string | null;
  backlog: number;
  outbox: number;
  metrics: Counts;
  state: Counts;
  rejects_held: Counts;
  profiles: Counts;
}

export interface Standing {
  environment: string | null;
  /** What the backlog counts. */
  unit: string;
  groups: Group[];
  /** The length of each of the spans. */
  seconds: number;
  spans: Span[];
}

/** Rows, newest first, with when each came and in which group. */
export interface Dated {
  sample: Sample;
  arrivals: { time: string; group: string }[];
}

export const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
export const total = (groups: Group[], counter: string) =>
  sum(groups.map((group) => group.metrics[counter] ?? 0));
export const readIn = (span: Span) => sum(FATES.map(({ name }) => span[name]));
export const isServed = (groups: Group[]) => groups.some((group) => group.running);

export function lastInput(groups: Group[]): string | undefined {
  return groups
    .flatMap((group) => group.last_input ?? [])
    .sort()
    .at(-1);
}

/** Asks again and again, and less often if answers are slow: the feed needs the machine more. */
export function useWatched<T>(
  key: unknown[],
  ask: (signal: AbortSignal) => Promise<T>,
  { every = 1000, keepsLast = false } = {},
) {
  const { data, error } = useQuery({
    queryKey: ["feeds", ...key],
    async queryFn({ signal }) {
      const started = performance.now();
      return { answer: await ask(signal), took: performance.now() - started };
    },
    refetchInterval: ({ state }) => Math.max(every, Math.min(5 * (state.data?.took ?? 0), 30_000)),
    placeholderData: keepsLast ? keepPreviousData : undefined,
    gcTime: 0,
  });
  return { data: data?.answer, error };
}
