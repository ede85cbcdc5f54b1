/** Single values as the text of a field, and back. */

import { isMapping, isSpelt, type Scalar, textOf, type Value } from "../values";
import type { ScalarShape } from "./shapes";

const NUMBER = /^(0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d+)$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
/** What stands for characters that a field of one line cannot hold. */
const SIGNS: Record<string, string> = { "\t": "⇥", "\n": "↵", "\r": "␍" };
/** As in YAML and in the descriptions, since an empty field has no value at all. */
const EMPTY_TEXT = "''";
const MEANT = Object.fromEntries(Object.entries(SIGNS).map(([meant, sign]) => [sign, meant]));

export function isScalar(value: Value | undefined): value is Scalar {
  return value !== undefined && !Array.isArray(value) && !isMapping(value);
}

/** Text, and no number, date or other value that looks like it. */
export function isPlain(value: Value | undefined): value is string {
  return typeof value === "string";
}

export function isMultiline(format?: string): boolean {
  return ["expression", "sql", "code", "multiline"].includes(format ?? "");
}

/** Whether a field of text would give it back unchanged. */
export function isShowable(value: Scalar, hasLines: boolean): boolean {
  if (isSpelt(value)) return /^[-\d][\w .:+-]*$/.test(value.yaml);
  if (!isPlain(value)) return true;
  if (!hasLines) return value !== EMPTY_TEXT && !/[⇥↵␍]/.test(value);
  return !value.includes("\r") || !/\r(?!\n)|(?<!\r)\n/.test(value);
}

/** A value of a JSON Schema, such as a default. */
export function scalarOf(json: unknown): Scalar {
  return typeof json === "number" ? { yaml: String(json) } : (json as Scalar);
}

export function shown(value: Value | undefined, format?: string): string {
  if (value === null || !isScalar(value)) return "";
  const text = textOf(value);
  if (isMultiline(format)) return text.replaceAll("\r\n", "\n");
  return text.replace(/[\t\n\r]/g, (meant) => SIGNS[meant] ?? meant);
}

/** What typed text means. It is spelt as the `earlier` value was, where that leaves a choice. */
export function typed(text: string, shape: ScalarShape, earlier?: Value): Scalar | undefined {
  if (text === "") return undefined;
  if (text === EMPTY_TEXT && !isMultiline(shape.format)) return "";
  const choice = shape.choices.find((each) => shown(each) === text);
  if (choice !== undefined) return choice;
  const takes = (...types: string[]) => types.some((type) => shape.types.includes(type));
  if (NUMBER.test(text)) {
    const wasQuoted = isPlain(earlier) && NUMBER.test(earlier);
    if (takes("number", "integer") ? !wasQuoted : isSpelt(earlier)) return { yaml: text };
  }
  if (DATE.test(text) && (shape.format === "date" || isSpelt(earlier))) return { yaml: text };
  if (takes("boolean") && (text === "true" || text === "false")) return text === "true";
  if (!isMultiline(shape.format)) return text.replace(/[⇥↵␍]/g, (sign) => MEANT[sign] ?? sign);
  return isPlain(earlier) && earlier.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/** What an empty field shows: a value that has no text, or else the default. */
export function hint(value: Value | undefined, fallback: unknown): string {
  if (value === null) return "null";
  if (value === "") return "empty text";
  return typeof fallback === "object" || fallback === undefined ? "" : shown(scalarOf(fallback));
}
