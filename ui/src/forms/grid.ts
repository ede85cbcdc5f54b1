/** Rows that are written out in a flow, as a table of cells. */

import { keysOf, type Mapping, type Scalar, textOf, type Value, withValue } from "../values";
import { typed } from "./scalars";
import { TEXT } from "./shapes";

const CELL = { ...TEXT, types: ["string", "number", "boolean"] };

export function columnsOf(rows: Mapping[]): string[] {
  return [...new Set(rows.flatMap(keysOf))];
}

export function cellOf(text: string, earlier?: Value): Scalar {
  return typed(text, CELL, earlier) ?? null;
}

export function freeName(stem: string, taken: string[]): string {
  const lower = taken.map((name) => name.toLowerCase());
  let name = stem;
  for (let number = 2; lower.includes(name.toLowerCase()); number++) name = `${stem}_${number}`;
  return name;
}

export function withKey({ pairs }: Mapping, from: string, to: string): Mapping {
  return { pairs: pairs.map(([key, item]) => [textOf(key) === from ? to : key, item]) };
}

/** A row that lacks the column gets all that it lacks, so that the columns keep their order. */
export function withCell(row: Mapping, name: string, cell: Value, columns: string[]): Mapping {
  const own = keysOf(row);
  const lacking = own.includes(name) ? [] : columns.filter((each) => !own.includes(each));
  return withValue(
    lacking.reduce((r, each) => withValue(r, [each], null), row),
    [name],
    cell,
  );
}

export function withColumn(rows: Mapping[]): Mapping[] {
  const columns = columnsOf(rows);
  const name = freeName("column", columns);
  return (rows.length ? rows : [{ pairs: [] }]).map((row) => withCell(row, name, null, columns));
}

export function withRow(rows: Mapping[]): Mapping[] {
  const pairs = columnsOf(rows).map((name): [string, null] => [name, null]);
  return pairs.length ? [...rows, { pairs }] : withColumn(rows);
}

/** Cells that were copied from a spreadsheet, from one cell on. The table grows to hold them. */
export function withPasted(rows: Mapping[], top: number, left: number, text: string): Mapping[] {
  const lines = cellsIn(text);
  const width = left + Math.max(...lines.map((cells) => cells.length));
  while (columnsOf(rows).length < width) rows = withColumn(rows);
  while (rows.length < top + lines.length) rows = withRow(rows);
  const names = columnsOf(rows);
  return rows.map((row, index) =>
    (lines[index - top] ?? []).reduce(
      (r, cell, n) => withCell(r, names[left + n] ?? "", cellOf(cell), names),
      row,
    ),
  );
}

/** A spreadsheet puts quotes around a cell that has a tab or a line break. */
function cellsIn(text: string): string[][] {
  const lines: string[][] = [[]];
  const cells = text.replace(/(\r?\n)?$/, "\n").matchAll(/(?:"((?:[^"]|"")*)"|(.*?))(\t|\r?\n)/gy);
  for (const [, quoted, bare = "", end] of cells) {
    lines.at(-1)?.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== "\t") lines.push([]);
  }
  return lines.slice(0, -1);
}
