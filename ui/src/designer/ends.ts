/** What only a place in the file says: where a job with routes starts, and what a subflow gives. */

import { at, keysOf, mappingOf, withValue } from "../values";
import type { Entry, Sheet } from "./draft";
import type { Kinds } from "./kinds";
import { hasRoutes, linksOf, MAIN, REJECTS, splitStream } from "./links";

function startOf(job: Sheet): Entry | undefined {
  const isOnRoute = ({ settings }: Entry) =>
    ["always", "after", "on_error"].every((key) => ![at(settings, key)].flat().some(Boolean));
  return job.level === "job" && hasRoutes(job) ? job.entries.find(isOnRoute) : undefined;
}

/** If the job starts at this task, what follows it takes its place. */
export function withStartPassedOn(job: Sheet, task: Entry): Sheet {
  const [name] = [at(task.settings, "then")].flat();
  const next = job.entries.find((each) => each.name === name && each !== task);
  if (!next || startOf(job) !== task) return job;
  const others = job.entries.filter((each) => each !== next);
  return { ...job, entries: others.toSpliced(others.indexOf(task), 0, next) };
}

/** Of a subflow as it will be saved: the file's last step, or the end of what is added after it. */
function lastStep(flow: Sheet, kinds: Kinds): Entry | undefined {
  const incoming = flow.entries.find((step) => step.kind === "incoming");
  if (flow.level !== "flow" || !incoming) return;
  const added = linksOf(flow, kinds).filter(
    ({ target, port }) => target.origin === null && port !== REJECTS,
  );
  const following = new Set([flow.entries.findLast((step) => step.origin !== null) ?? incoming]);
  for (const step of following) {
    for (const { source, target } of added) if (source === step) following.add(target);
  }
  return flow.entries.findLast(
    (step) => following.has(step) && !added.some(({ source }) => source === step),
  );
}

/** The streams that it gives, by the name of the output. */
function outputsOf(flow: Sheet, kinds: Kinds): Map<string, string> {
  const named = keysOf(at(flow.settings, "outputs")).flatMap((output): [string, string][] => {
    const stream = at(flow.settings, "outputs", output);
    return typeof stream === "string" ? [[output, stream]] : [];
  });
  const last = named.length ? undefined : lastStep(flow, kinds);
  return new Map(last ? [[MAIN, last.name]] : named);
}

/** So that `change` treats it as any other output, and no step becomes the result by its place. */
export function keepingResult(flow: Sheet, kinds: Kinds, change: (flow: Sheet) => Sheet): Sheet {
  const last = keysOf(at(flow.settings, "outputs")).length ? undefined : lastStep(flow, kinds);
  if (!last) return change(flow);
  const outputs = mappingOf({ [MAIN]: last.name });
  const changed = change({ ...flow, settings: withValue(flow.settings, ["outputs"], outputs) });
  const plain = { ...changed, settings: flow.settings };
  const now = lastStep(plain, kinds);
  return !now || now.name === at(changed.settings, "outputs", MAIN) ? plain : changed;
}

/** What deleting has changed of these since the sheet was saved. */
export function endsDeleted(saved: Sheet, sheet: Sheet, kinds: Kinds): string[] {
  const isGone = (entry?: Entry) => entry && !sheet.entries.some(({ id }) => id === entry.id);
  const stepOf = ({ entries }: Sheet, stream: string) => {
    const find = (name: string) => entries.find((each) => each.name === name);
    return find(splitStream(stream, (name) => !!find(name))[0]);
  };
  const [started, start] = [startOf(saved), startOf(sheet)];
  if (start && started && isGone(started))
    return [`This job started at ${started.name}. It now starts at ${start.name}.`];
  const outputs = outputsOf(sheet, kinds);
  return [...outputsOf(saved, kinds)].flatMap(([output, was]) => {
    const now = outputs.get(output);
    if (!now || !stepOf(sheet, now) || !isGone(stepOf(saved, was))) return [];
    const what = output === MAIN ? "result" : `output ${output}`;
    return `This subflow's ${what} was the rows of ${was}. It is now those of ${now}.`;
  });
}
