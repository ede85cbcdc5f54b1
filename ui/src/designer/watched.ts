import { useMemo } from "react";

import type { Place } from "../routes";
import { useLatestRun } from "../runs/live";
import type { Watched } from "./drawing";
import { type Session, useSession } from "./session";

/** The version that a file had when a run of it was first seen. */
const versions = new Map<string, string | null>();

function isCurrent(run: string, path: string, version: string | null): boolean {
  const key = `${run} ${path}`;
  if (!versions.has(key)) versions.set(key, version);
  return versions.get(key) === version;
}

/**
 * The run whose counts to show: the file's own, or that of the job which was opened into it.
 * There is none once the file has changed, saved or not.
 */
export function useWatched(session: Session, { within = [], from }: Place): Watched | undefined {
  const { draft, saved, version } = useSession(session);
  const own = useLatestRun(session.path);
  const outer = useLatestRun(from?.[0] ?? session.path);
  const latest = own ?? outer;
  const isShown =
    latest && isCurrent(latest.child ?? latest.id, session.path, version) && draft === saved;
  const run = isShown ? latest : undefined;
  const prefix = [...(!own && from ? [from[1]] : []), ...within, ""].join("/");
  return useMemo(() => run && { run, prefix }, [run, prefix]);
}
