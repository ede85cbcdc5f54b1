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
const isTooFew = (found?: Preview) => !!found?.is_cut_short && found.profiled < ENOUGH;

/** A glance first, so that something shows at once. While that finds few rows, the search goes on. */
export function usePreview(subject: string, stream: string | undefined) {
  const asking = (seconds: number) => ({
    queryKey: ["preview", stream, seconds, subject],
    queryFn: ({ signal }: { signal: AbortSignal }) => {
      const query = new URLSearchParams({ stream: stream ?? "", seconds: String(seconds) });
      return post<Preview>(`preview?${query}`, JSON.parse(subject), signal);
    },
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const glance = useQuery({
    ...asking(0.2),
    enabled: stream !== undefined,
    placeholderData: (before, query) => (query?.queryKey[1] === stream ? before : undefined),
  });
  const look = useQuery({
    ...asking(1.5),
    enabled: isTooFew(glance.data) && !glance.isPlaceholderData,
  });
  const search = useQuery({ ...asking(Infinity), enabled: isTooFew(look.data) });
  return {
    preview: search.data ?? look.data ?? glance.data,
    error: glance.error ?? look.error ?? search.error,
    isBusy: glance.isFetching || look.isFetching || search.isFetching,
  };
}
