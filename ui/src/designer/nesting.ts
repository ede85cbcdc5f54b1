/** The sheets within a job's tasks, and what the job says of their steps. */

import { at, keysOf } from "../values";
import {
  type Draft,
  type Entry,
  type Level,
  type Sheet,
  type Slot,
  valueAt,
  withEntry,
  withSlot,
} from "./draft";
import { triggerSlots } from "./links";

export function sheetAt(draft: Draft, within: string[]): Sheet | undefined {
  const [name, ...rest] = within;
  if (name === undefined) return draft;
  const task = draft.entries.find((entry) => entry.name === name);
  return task?.inner ? sheetAt(sheetIn(task), rest) : undefined;
}

export function withSheet(draft: Draft, within: string[], sheet: Sheet): Draft {
  const [name, ...rest] = within;
  if (name === undefined) return sheet;
  const task = draft.entries.find((entry) => entry.name === name);
  if (!task) return draft;
  const inner = withSheet(sheetIn(task), rest, sheet).entries;
  const job = withEntry(draft, task.id, (each) => ({ ...each, inner }));
  return task.kind === "flow" ? followingNames(job, task, inner) : job;
}

function sheetIn(task: Entry): Sheet {
  return { level: task.kind as Level, settings: { pairs: [] }, entries: task.inner ?? [] };
}

/** Triggers such as `task/step`, and the task's `counts`, follow a step that has a new name. */
function followingNames(job: Sheet, task: Entry, steps: Entry[]): Sheet {
  const longestFirst = (task.inner ?? []).toSorted((a, b) => b.name.length - a.name.length);

  /** After the step may come `.rejects`, or `/` and a step of its subflow. */
  function followed(entry: Entry, slot: Slot, prefix: string): Entry {
    const text = valueAt(entry, slot);
    if (typeof text !== "string") return entry;
    const was = longestFirst.find(
      ({ name }) =>
        text === `${prefix}${name}.rejects` || `${text}/`.startsWith(`${prefix}${name}/`),
    );
    const now = steps.find((step) => step.id === was?.id);
    if (!was || !now || now.name === was.name) return entry;
    return withSlot(entry, slot, prefix + now.name + text.slice(prefix.length + was.name.length));
  }

  const entries = job.entries.map((entry) => {
    const counts = entry.id === task.id ? keysOf(at(entry.settings, "counts")) : [];
    return triggerSlots(entry).reduce(
      (rest, slot) => followed(rest, slot, `${task.name}/`),
      counts.reduce((rest, key) => followed(rest, ["settings", "counts", key], ""), entry),
    );
  });
  return { ...job, entries };
}
