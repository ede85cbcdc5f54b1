/** The check, which follows the edits. */

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { post } from "../api";
import type { Problem } from "../forms/scope";
import type { Column } from "../parts/RowsTable";
import { useSettled } from "../parts/settled";
import { type Param, useChoices } from "../runs/choices";
import { type Entry, withPosition } from "./draft";
import { type Session, useSession } from "./session";

export interface Finding extends Problem {
  /** `later` is for what only a run can tell. */
  kind: "error" | "gap" | "later";
}

interface ByName {
  /** That of the whole sheet is under the empty name. */
  problems: Finding;
  ports: string[];
  columns: Column[];
  opens: { path: string; params: Record<string, string> };
}

interface Lists {
  off: string[];
  /** The steps whose rows a subflow gives. */
  results: string[];
  variables: string[];
  params: Param[];
}

export type Findings = { [Key in keyof ByName]: Map<string, ByName[Key]> } & Lists;
type Sent = { [Key in keyof ByName]: Record<string, ByName[Key]> } & Lists;

export const TONES = { error: "bad", gap: "warning", later: "blue" } as const;
export const worstFirst = (a: Finding, b: Finding) => a.kind.localeCompare(b.kind);
/** Until the check has answered. */
export const UNCHECKED = mapped({
  problems: {},
  ports: {},
  columns: {},
  opens: {},
  off: [],
  results: [],
  variables: [],
  params: [],
});
export const PAUSE = 250;

function mapped(sent: Sent): Findings {
  const byName = <T>(values: Record<string, T>) => new Map(Object.entries(values));
  const { problems, ports, columns, opens } = sent;
  return {
    ...sent,
    problems: byName(problems),
    ports: byName(ports),
    columns: byName(columns),
    opens: byName(opens),
  };
}

/** What to check and to preview, as JSON. It waits for a pause in the edits, and while `isHeld`. */
export function useSubject(session: Session, within: string[], isHeld: boolean) {
  const { draft } = useSession(session);
  const [choices] = useChoices(session.path);
  const subject = useMemo(() => {
    const edited = session.isEditable
      ? { draft: { ...draft, entries: draft.entries.map(unplaced) } }
      : { version: session.opened.version };
    return JSON.stringify({ path: session.path, within, ...choices, ...edited });
  }, [session, draft, within, choices]);
  const settled = useSettled(subject, PAUSE, isHeld);
  return { subject: settled, isSettled: settled === subject };
}

/** Moving a tile changes no result. */
function unplaced(entry: Entry): Entry {
  return { ...withPosition(entry, undefined), inner: entry.inner && entry.inner.map(unplaced) };
}

export function useFindings(subject: string) {
  const { data, error, isFetching } = useQuery({
    queryKey: ["check", subject],
    queryFn: ({ signal }) => post<Sent>("check", JSON.parse(subject), signal),
    select: mapped,
    placeholderData: (before) => before,
    gcTime: 0,
  });
  return { findings: data ?? UNCHECKED, error, isChecking: isFetching };
}
