/** An open file, with its edits and their history. One with unsaved edits outlives its screen. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useSyncExternalStore } from "react";

import { get, post, put } from "../api";
import { type Param, useChoices } from "../runs/choices";
import { type Draft, identified } from "./draft";

interface Opened {
  language: "YAML" | "Python" | "Kettle" | "Hop" | "Talend";
  text: string;
  version: string;
  draft?: Draft;
  /** Why there is no draft, and for Python the parameters that it may take to make one. */
  problem?: string;
  params: Param[];
}

interface State {
  draft: Draft;
  past: Draft[];
  future: Draft[];
  saved: Draft;
  /** Of the file as the user has last seen it. */
  version: string | null;
  isSaving: boolean;
}

const PAUSE_IN_TYPING = 1000;
const unsaved = new Map<string, Session>();

addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export const isUnsaved = (path: string) => unsaved.has(path);

export class Session {
  state: State;
  readonly isEditable: boolean;
  private listeners = new Set<() => void>();
  private last = { field: "", time: 0 };

  constructor(
    readonly path: string,
    readonly opened: Opened,
  ) {
    const given = opened.draft ?? { level: "flow", settings: { pairs: [] }, entries: [] };
    const draft = { ...given, entries: identified(given.entries) };
    this.state = {
      draft,
      past: [],
      future: [],
      saved: draft,
      version: opened.version,
      isSaving: false,
    };
    this.isEditable = opened.language === "YAML" && !!opened.draft;
  }

  /** Typing in one `field` is undone as one edit. */
  edit(draft: Draft, field = ""): void {
    const { past, saved, draft: before } = this.state;
    if (!this.isEditable || draft === before) return;
    const goesOn =
      field && field === this.last.field && Date.now() - this.last.time < PAUSE_IN_TYPING;
    this.last = { field, time: Date.now() };
    this.set({ draft, past: goesOn && before !== saved ? past : [...past, before], future: [] });
  }

  undo = (): void => this.travel("past", "future");
  redo = (): void => this.travel("future", "past");

  private travel(from: "past" | "future", to: "past" | "future"): void {
    const { state } = this;
    const draft = state[from].at(-1);
    this.last.field = "";
    if (draft)
      this.set({ draft, [from]: state[from].slice(0, -1), [to]: [...state[to], state.draft] });
  }

  /** The server patches the text as it was opened, so an undo brings comments back too. */
  async save(version = this.state.version): Promise<void> {
    const { draft } = this.state;
    this.set({ isSaving: true });
    try {
      const body = { path: this.path, text: this.opened.text, draft, version };
      this.set({ saved: draft, ...(await put<{ version: string }>("file", body)) });
    } finally {
      this.set({ isSaving: false });
    }
  }

  discard(): void {
    unsaved.delete(this.path);
  }

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  private set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    if (this.state.draft === this.state.saved) this.discard();
    else unsaved.set(this.path, this);
    for (const listener of this.listeners) listener();
  }
}

export function useOpened(path: string) {
  const [choices] = useChoices(path);
  const values = /\.py(:\w+)?$/i.test(path) ? choices : {};
  return useQuery({
    queryKey: ["open", path, values],
    queryFn: async () =>
      unsaved.get(path) ?? new Session(path, await post("open", { path, ...values })),
    placeholderData: keepPreviousData,
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 0,
  });
}

export function useSession(session: Session): State {
  return useSyncExternalStore(session.subscribe, () => session.state);
}

/** Follow the file on disk. Says whether it has changed under edits, which then stay. */
export function useConflict(session: Session, reopen: () => void): boolean {
  const { draft, saved, version, isSaving } = useSession(session);
  const { data: now = version } = useQuery({
    queryKey: ["version", session.path, version],
    queryFn: () => get<string | null>("version", { path: session.path }),
    refetchInterval: 1500,
    gcTime: 0,
  });
  const hasChanged = now !== version && !isSaving;
  const isStale = hasChanged && draft === saved;
  useEffect(() => {
    if (isStale) reopen();
  }, [isStale, reopen]);
  return hasChanged && !isStale;
}
