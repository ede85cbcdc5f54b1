import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { MouseEvent } from "react";

import { post } from "../api";
import type { Run } from "./run";

/** Only a run that this server started can be cancelled. Asking again forces it. */
export function useCancel(run: Run | undefined) {
  const client = useQueryClient();
  const { error, isPending, mutate } = useMutation({
    mutationFn: () => post(`runs/${run?.child}/cancel`),
    onSuccess: () => client.invalidateQueries({ queryKey: ["runs"] }),
  });
  // The second click of a double click must not count as asking again.
  return { error, onClick: ({ detail }: MouseEvent) => detail < 2 && !isPending && mutate() };
}
