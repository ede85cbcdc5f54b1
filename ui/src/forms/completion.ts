/** What may finish the name that is being typed in an expression. */

import type { Completion } from "@codemirror/autocomplete";

import type { Catalogue } from "../catalogue";
import type { Column } from "../parts/RowsTable";
import { CLAUSES, KEYWORDS, parameter, reference } from "./sqlNames";

export interface Names {
  columns: Column[];
  params: string[];
  functions: Catalogue["functions"];
}

const FINISHED = /'[^']*'|"[^"]*"|--.*\n/g;
const UNFINISHED = /\$?[\p{L}\p{N}_.]*(?:"[^"]*)?$/u;
const COMMON = `coalesce nullif upper lower trim length substring replace concat round abs strftime
  strptime date_trunc date_diff contains count sum min max avg`.split(/\s+/);

/** The options for the text before the cursor, the likeliest first, and how much they replace. */
export function completions(before: string, names: Names, isAsked: boolean) {
  const masked = before.replace(FINISHED, (text) =>
    (text.startsWith('"') ? "_" : " ").repeat(text.length),
  );
  const open = /'|--|"/.exec(masked);
  if (open && open[0] !== '"') return undefined;
  const from = masked.slice(-200).match(UNFINISHED)?.[0].length ?? 0;
  const word = before.slice(before.length - from);
  const wanted = word.replace(/^\$|"/g, "").toLowerCase();
  if (/^\d/.test(word) || (!word && !isAsked) || masked.slice(0, -from).endsWith("::")) {
    return undefined;
  }
  const options = word.startsWith("$")
    ? matching(names.params.map(ofParameter), wanted)
    : [
        ...matching(names.columns.map(ofColumn), wanted),
        ...(open ? [] : ofFunctions(names.functions, wanted)),
      ];
  // A finished word offers nothing, so that Tab and Enter go on to the next field.
  const named = options.filter(({ type }) => type !== "function");
  const isFinished =
    [...KEYWORDS, ...CLAUSES].includes(word.toLowerCase()) ||
    (named.length === 1 && named[0]?.apply === word);
  const rest = isFinished && !isAsked ? [] : options;
  return rest.length ? { length: word.length, options: rest } : undefined;
}

function ofColumn({ name, type }: Column): Completion {
  return { label: name, apply: reference(name), detail: type, type: "column" };
}

function ofParameter(name: string): Completion {
  return { label: name, displayLabel: `$${name}`, apply: parameter(name), type: "parameter" };
}

function ofFunctions(functions: Names["functions"], wanted: string): Completion[] {
  return functions
    .filter(({ name }) => name.startsWith(wanted))
    .toSorted((a, b) => +COMMON.includes(b.name) - +COMMON.includes(a.name))
    .map(({ name, signature, description }) => ({
      label: name,
      apply: signature.endsWith("()") ? signature : `${name}(`,
      detail: signature.slice(name.length),
      info: description.replaceAll("`", "") || undefined,
      type: "function",
    }));
}

/** Those that have the text in them: first the very same, then those that start with it. */
export function matching<T extends { label: string }>(options: T[], text: string): T[] {
  const wanted = text.toLowerCase();
  const rank = ({ label }: T) =>
    label.toLowerCase() === wanted ? 0 : label.toLowerCase().startsWith(wanted) ? 1 : 2;
  return options
    .filter(({ label }) => label.toLowerCase().includes(wanted))
    .toSorted((a, b) => rank(a) - rank(b));
}
