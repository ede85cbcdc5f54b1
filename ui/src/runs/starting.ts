import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { post } from "../api";
import { useSettled } from "../parts/settled";
import type { Choices, Param } from "./choices";
import type { LiveRun } from "./live";

export interface Order extends Choices {
  /** A file, or the name of a listed feed. */
  file: string;
  once: boolean;
  resume_run: number | null;
}

export interface Form {
  params: Param[];
  is_feed: boolean;
  /** What is wrong with the values so far. */
  problem: string | null;
}

/** What to ask before a run. It follows the choices once typing pauses. */
export function useForm(file: string, { params, env }: Choices) {
  const settled = useSettled(params, 300);
  return useQuery({
    queryKey: ["run form", file, env, settled],
    queryFn: ({ signal }) => post<Form>("runs/form", { file, env, params: settled }, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function useStart(onStarted: (run: LiveRun) => void) {
  const client = useQueryClient();
  return useMutation({
    async mutationFn(order: Order) {
      // A file that the server cannot load is left for the run to judge, in its fresh process.
      const form = await post<Form>("runs/form", order).catch(() => undefined);
      if (form?.problem) throw new Error(form.problem);
      return post<LiveRun>("runs", order);
    },
    onSuccess(run, order) {
      client.setQueryData(["runs", "latest", order.file], run);
      void client.invalidateQueries({ queryKey: ["runs"] });
      onStarted(run);
    },
  });
}
