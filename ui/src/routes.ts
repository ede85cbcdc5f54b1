/** The addresses of the screens. Each is for a plain `<a href>`, or for `go`. */

import { useMemo, useSyncExternalStore } from "react";

/** Where in a file to open: the tasks to go into, and the step or task to select there. */
export interface Place {
  within?: string[];
  select?: string;
  /** The file that runs this one, and its task or step that does. */
  from?: [file: string, name: string];
}

export function fileLink(path: string, { within = [], select, from }: Place = {}): string {
  const query = new URLSearchParams({ path, ...(select && { select }) });
  for (const task of within) query.append("within", task);
  for (const part of from ?? []) query.append("from", part);
  return link("file", query);
}

export const runsLink = "#/runs";
export const runLink = (id: number | string) => `#/runs/${id}`;
export const feedsLink = "#/feeds";
export const feedLink = (name: string, state?: string) =>
  link("feed", new URLSearchParams({ name, ...(state && { state }) }));
export const dataLink = (of: { path: string } | { definition: string }) =>
  link("data", new URLSearchParams(of));

function link(screen: string, query: URLSearchParams): string {
  return `#/${screen}?${query.toString().replaceAll("%2F", "/")}`;
}

export function go(address: string): void {
  location.hash = address;
}

function onMove(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

const useHash = () => useSyncExternalStore(onMove, () => location.hash.slice(1) || "/");

/** The screen's part of the address, as wouter wants it. */
export function useRoute(): [string, (to: string) => void] {
  return [useHash().replace(/\?.*/, ""), go];
}

/** What follows the screen's name in the address. */
export function useAddress(): URLSearchParams {
  const hash = useHash();
  return useMemo(() => new URLSearchParams(hash.replace(/^[^?]*/, "")), [hash]);
}
