import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { post } from "../api";
import { useSettled } from "../parts/settled";
import { useAddress } from "../routes";
import { useChoices } from "../runs/choices";
import type { LiveRun } from "../runs/live";

export interface Located {
  /** None for a state folder whose feed is not in the project. */
  file: string | null;
  /** Those that exist. */
  states: string[];
  /** The one that a start would use, if the parameters so far tell. */
  next: string | null;
  problem: string | null;
}

/** Where a feed keeps its state, and which of its states to show. */
export function useLocated(name: string, run: LiveRun | undefined) {
  const choices = useSettled(useChoices(name)[0], 300);
  const { data: located, error } = useQuery({
    queryKey: ["feeds", "located", name, choices, run?.child, run?.status],
    queryFn: ({ signal }) => post<Located>("feeds/locate", { file: name, ...choices }, signal),
    refetchInterval: ({ state: { data } }) => !!data && isAwaited(data, run) && 1500,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const wanted = [useAddress().get("state"), located?.next, located?.states[0]];
  const state = wanted.find((each) => each && located?.states.includes(each)) ?? undefined;
  return { located, state, error };
}

function isAwaited({ states, next }: Located, run: LiveRun | undefined): boolean {
  return !states.length || (run?.status === "running" && !!next && !states.includes(next));
}
