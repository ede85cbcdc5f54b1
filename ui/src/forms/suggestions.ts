/** What a field offers, by what its text means. */

import { use } from "react";

import type { Column } from "../parts/RowsTable";
import { type Project, useProject } from "../project";
import { at } from "../values";
import { type Form, FormContext } from "./context";
import { shown } from "./scalars";
import type { ScalarShape } from "./shapes";

export interface Suggestion {
  label: string;
  detail?: string;
}

/** Those of the main input, or of the stream that the shape says. */
export function columnsFor({ of }: ScalarShape, { scope, beside }: Form): Column[] {
  return of ? (scope.streams.get(shown(at(beside, of))) ?? []) : scope.columns;
}

export function useSuggestions(shape: ScalarShape): Suggestion[] {
  const form = use(FormContext);
  const project = useProject().data;
  const given = [...shape.choices, ...shape.examples].map((each) => shown(each)).filter(Boolean);
  if (shape.format === "column") {
    return columnsFor(shape, form).map(({ name, type }) => ({ label: name, detail: type }));
  }
  return [...given, ...named(shape.format, form, project)].map((label) => ({
    label,
    detail: label === "⇥" ? "tab" : undefined,
  }));
}

function named(format: string | undefined, form: Form, project?: Project): string[] {
  const files = (...kinds: string[]) =>
    (project?.files ?? []).filter(({ kind }) => kinds.includes(kind)).map(({ path }) => path);
  switch (format) {
    case "stream":
    case "task":
      return [...form.scope.streams.keys()];

    case "type":
      return form.catalogue?.types ?? [];
    case "connection":
      return project?.connections ?? [];
    case "definition":
      return project?.definitions ?? [];
    case "path":
      return files("data");
    case "flow":
      return files("flow", "job")
        .filter((path) => path !== form.scope.file)
        .map((path) => relative(path, form.scope.file ?? ""));
    default:
      return [];
  }
}

/** A path of the project, as a file in it would write it. */
export function relative(path: string, file: string): string {
  const [parts, folders] = [path.split("/"), file.split("/").slice(0, -1)];
  while (folders.length && folders[0] === parts[0]) {
    parts.shift();
    folders.shift();
  }
  return [...folders.map(() => ".."), ...parts].join("/");
}

/** While a `${name}` is being typed at the end: the text with each parameter in its place. */
export function withParameters(text: string, params: string[]): Suggestion[] {
  const [, start, typed = ""] = /^(.*)(?<!\$)\$(?:\{([\w.-]*))?$/.exec(text) ?? [];
  if (start === undefined) return [];
  const names = params.filter((name) => name.toLowerCase().startsWith(typed.toLowerCase()));
  return names.map((name) => ({ label: `${start}\${${name}}`, detail: "parameter" }));
}
