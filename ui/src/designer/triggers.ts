/** Edits of a job that keep the order in which its other tasks run. */

import { at, textOf, type Scalar } from "../values";
import { type Entry, type Sheet, withEntry, withSlot } from "./draft";
import type { Kinds } from "./kinds";
import { hasRoutes, type Link, linked, linksOf, TRIGGERS } from "./links";

const namesUnder = (task: Entry, key: string) =>
  ([at(task.settings, key) ?? []].flat() as Scalar[]).map(textOf);

/** `then` stays though it is empty, as that is what makes a job one of routes. */
function withNames(task: Entry, key: string, given: string[]): Entry {
  const names = [...new Set(given)];
  return withSlot(
    task,
    ["settings", key],
    names.length > 1 ? names : (names[0] ?? (key === "then" ? [] : undefined)),
  );
}

function withMore(task: Entry, key: string, more: string[]): Entry {
  return more.length ? withNames(task, key, [...namesUnder(task, key), ...more]) : task;
}

/** In the link's own place, because routes are followed in their order. */
function withInstead(task: Entry, { slot, text }: Link, others: string[]): Entry {
  const key = String(slot[1]);
  return withNames(
    task,
    key,
    namesUnder(task, key).flatMap((name) => (name === text ? others : name)),
  );
}

/** A task that the sheet has already goes into the link. */
export function putInto(sheet: Sheet, task: Entry, link: Link): Sheet {
  const key = String(link.slot[1]);
  const own = key === "otherwise" ? "then" : key;
  const grown = withEntry(sheet, task.id, (each) => withNames(each, own, [link.text]));
  return withEntry(grown, link.holder.id, (holder) =>
    key === "on_error"
      ? withMore(withInstead(holder, link, []), "after", [task.name])
      : withInstead(holder, link, [task.name]),
  );
}

/**
 * What led to the task leads to what followed it. `uses` are the links that name it. A handler of
 * this task alone goes on naming it, for the check to find: with no trigger it would always run.
 */
export function closedOver(sheet: Sheet, task: Entry, uses: Link[]): Sheet {
  function bypass(holder: Entry, link: Link): Entry {
    const its = (key: string) =>
      namesUnder(task, key).filter((name) => name !== holder.name && name !== task.name);
    const key = link.slot[1];
    if (key === "on_error") {
      const freed = withInstead(holder, link, []);
      return ["after", "on_error"].some((each) => namesUnder(freed, each).length) ? freed : holder;
    }
    if (key !== "after") return withInstead(holder, link, its("then"));
    return withMore(withInstead(holder, link, its("after")), "on_error", its("on_error"));
  }
  return uses.reduce(
    (rest, link) => withEntry(rest, link.holder.id, (holder) => bypass(holder, link)),
    sheet,
  );
}

/** Copied tasks, linked as the job's own are: one `then` would change how all of it runs. */
export function linkedLike(job: Sheet, copies: Sheet, kinds: Kinds): Sheet {
  if (job.entries.length === 0 || hasRoutes(job) === hasRoutes(copies)) return copies;
  const entries = copies.entries.map((task) => {
    const bare = [...TRIGGERS, "together"].reduce(
      (rest, key) => withSlot(rest, ["settings", key], undefined),
      task,
    );
    return hasRoutes(job) ? withNames(bare, "then", []) : bare;
  });
  return linksOf(copies, kinds).reduce((rest, link) => linked(rest, link, kinds), {
    ...copies,
    entries,
  });
}
