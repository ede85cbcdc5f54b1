import { useQuery } from "@tanstack/react-query";

import { post } from "../api";
import type { Sample } from "../parts/RowsTable";

export interface Preview extends Required<Sample> {
  sql: string;
  /** The first of what steps said meanwhile, such as warnings. */
  said: string[];
  /** Whether these are all the stream's rows. */
  is_whole: boolean;
  /** Whether time ran out before the rows did. */
  is_cut_short: boolean;
}

const ENOUGH = 100;

/** A glance first, so that something shows at once. If that found few rows, the search goes on. */
export function usePreview(subject: string, stream: string | undefined) {
  const asking = (isGlance: boolean) => ({
    queryKey: ["preview", stream, isGlance, subject],
    queryFn: ({ signal }: { signal: AbortSignal }) => {
      const query = new URLSearchParams({ stream: stream ?? "", glance: String(isGlance) });
      return post<Preview>(`preview?${query}`, JSON.parse(subject), signal);
    },
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const glance = useQuery({
    ...asking(true),
    enabled: stream !== undefined,
    placeholderData: (before, query) => (query?.queryKey[1] === stream ? before : undefined),
  });
  const isTooFew = !!glance.data?.is_cut_short && glance.data.profiled < ENOUGH;
  const search = useQuery({ ...asking(false), enabled: isTooFew && !glance.isPlaceholderData });
  return {
    preview: search.data ?? glance.data,
    error: glance.error ?? search.error,
    isBusy: glance.isFetching || search.isFetching,
  };
}
