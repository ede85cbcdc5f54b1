/** A definition as the user has changed it so far, and what the server makes of it. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { post } from "../api";
import type { Sample } from "../parts/RowsTable";
import { useSettled } from "../parts/settled";

/** A type's name, or that with how its values are written. */
export type Declared = string | { type: string; [option: string]: unknown };

export interface Options {
  format?: string | null;
  delimiter?: string | null;
  encoding?: string | null;
  skip?: number | null;
  header?: boolean | number | string | null;
  sheet?: unknown;
  loop?: string | null;
  lines?: boolean | null;
  nulls?: string | string[] | null;
}

export interface Draft {
  path: string | null;
  definition: string | null;
  /** Only those that were changed. Null takes one out. */
  options: Options;
  columns: Record<string, Declared>;
  /** For the columns of a file that has no header. */
  names: Record<string, string>;
  /** Whether to guess from all of a large file. */
  whole: boolean;
}

export interface Taste {
  rows: Sample;
  rejects: Sample;
  read: number;
  rejected: number;
  is_all: boolean;
  is_cut: boolean;
}

export interface Trial {
  version: string | null;
  options: Options & { path?: string };
  /** The options that its format has. */
  takes: string[];
  yaml: string;
  columns: { name: string; declared: Declared; is_declared: boolean }[];
  sheets: string[];
  notes: string[];
  problem: string | null;
  taste: Taste | null;
}

export interface Editing {
  draft: Draft;
  trial: Trial;
  onChange: (changes: Partial<Draft>) => void;
}

const PAUSE = 150;

/** The last trial stays while the next is made. It `isCurrent` once it is that of the draft. */
export function useTrial(draft: Draft) {
  const settled = useSettled(draft, PAUSE);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["trial", settled],
    queryFn: ({ signal }) => post<Trial>("definitions/trial", settled, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { trial: data, error, isCurrent: settled === draft && !isPlaceholderData };
}

/** Names come from data, and one may be `constructor`. */
export function own<T>(values: Record<string, T>, name: string): T | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
