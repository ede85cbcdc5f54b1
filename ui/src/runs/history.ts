import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { get } from "../api";
import { isRunning, type Run } from "./run";

interface Page {
  runs: Run[];
  /** The `before` of the next page. */
  older: number | null;
}

export type Filter = { file?: string; failed?: boolean; before?: number; limit?: number };

/** It is looked at now and then even when all is quiet, as cron may start a run. */
export function useHistory(filter: Filter) {
  return useQuery({
    queryKey: ["runs", "history", filter],
    queryFn: ({ signal }) => get<Page>("runs", filter, signal),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.runs.some(isRunning) ? 700 : 4000),
  });
}
