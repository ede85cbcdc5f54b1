import type { Scope } from "../forms/scope";
import { at, keysOf } from "../values";
import { portsOf } from "./drawing";
import type { Editor } from "./editor";
import type { Findings } from "./findings";
import { INPUT, reachedFrom, streamOf } from "./links";

/** What the selected entry may name. It cannot read a step that reads it. */
export function scopeOf(
  { sheet, links, entry }: Pick<Editor, "sheet" | "links" | "entry">,
  findings: Findings,
): Scope {
  const after = entry ? reachedFrom(links, entry) : new Set();
  const others = sheet.entries.filter((other) => !after.has(other));
  const streams = others.flatMap((other) =>
    sheet.level === "job"
      ? [other.name]
      : portsOf(other, "flow", links, findings).map((port) => streamOf(other.name, port)),
  );
  const input = entry && at(entry.settings, INPUT);
  const source = typeof input === "string" ? input : entry?.name;
  return {
    columns: findings.columns.get(source ?? "") ?? [],
    streams: new Map(streams.map((stream) => [stream, findings.columns.get(stream)])),
    params: [...new Set([...keysOf(at(sheet.settings, "params")), ...findings.variables])],
  };
}
