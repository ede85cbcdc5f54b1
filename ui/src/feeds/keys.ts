import type { Column } from "../parts/RowsTable";

export type Key = Record<string, string | null>;

/** A profile, or a step that remembers. */
export interface Holder {
  name: string;
  kind: string;
  key: Column[];
  examples: Key[];
}

/** The fields that a key is asked for in. One value may stand for columns of several names. */
export interface Shape {
  label: string;
  fields: { names: string[]; type: string }[];
  examples: string[][];
}

const MOST_EXAMPLES = 4;
const distinct = <T>(items: T[]) => [...new Map(items.map((e) => [JSON.stringify(e), e])).values()];

/** Keys of one column share a shape, as a profile often has another name for a step's key. */
export function shapesOf(holders: Holder[]): Shape[] {
  const keyed = holders.filter(({ key }) => key.length).sort((a, b) => a.key.length - b.key.length);
  const alike = Map.groupBy(keyed, ({ key }) =>
    key.length > 1 ? JSON.stringify(key.map(({ name }) => name)) : "",
  );
  return [...alike.values()].map((together) => {
    const fields = (together[0]?.key ?? []).map((_, place) => {
      const columns = together.flatMap(({ key }) => key[place] ?? []);
      const types = distinct(columns.map(({ type }) => type));
      return { names: distinct(columns.map(({ name }) => name)), type: types.join(" or ") };
    });
    const examples = together.flatMap(({ key, examples }) =>
      examples.map((example) => key.map(({ name }) => example[name] ?? "")),
    );
    const label = fields.map(({ names }) => names.join(" or ")).join(", ");
    return { label, fields, examples: distinct(examples).slice(0, MOST_EXAMPLES) };
  });
}
