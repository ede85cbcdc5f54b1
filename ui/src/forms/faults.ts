/** Which option a problem is about. */

import { isMapping, type Mapping, type Path, textOf, type Value } from "../values";
import type { Problem } from "./scope";
import { namesIn } from "./sqlNames";

type Found = [path: Path, text: string];

const REMARKS = ["name", "note", "description"];

/** The check has no path for a wrong expression or column, but its message quotes it. */
export function faultOf(problem: Problem | undefined, options: Mapping): Path | undefined {
  if (!problem || problem.path.length) return problem?.path;
  if (problem.kind && problem.kind !== "error") return undefined;
  const [, noun, name = ""] =
    /\bno (column|parameter|variable) '(.+?)'/.exec(problem.message) ?? [];
  const isMeant = ([, text]: Found) => {
    if (noun === "column") return namesIn(text).has(name.toLowerCase());
    if (noun) return text.match(/(?<=\$\{?)\w+/g)?.includes(name);
    return [": ", " = "].some((mark) => `${problem.message} (`.includes(`${mark}${text} (`));
  };
  const pairs = options.pairs.filter(([key]) => !REMARKS.includes(textOf(key)));
  const texts = [...textsIn({ pairs }, [])];
  const keys = texts.flatMap(([path]): Found[] =>
    path.length > 1 ? [[path, String(path.at(-1))]] : [],
  );
  const paths = (texts.some(isMeant) ? texts : keys).filter(isMeant).map(([path]) => path);
  // Within one option the first fails first. Among several, there is no telling.
  return new Set(paths.map(([option]) => option)).size === 1 ? paths[0] : undefined;
}

function* textsIn(value: Value, path: Path): Generator<Found> {
  if (typeof value === "string") yield [path, value];
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* textsIn(item, [...path, index]);
  }
  if (isMapping(value)) {
    for (const [key, item] of value.pairs) yield* textsIn(item, [...path, textOf(key)]);
  }
}
