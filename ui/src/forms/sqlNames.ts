/** The names of columns and parameters within expressions. */

/** Those that an expression is likely to have. */
export const KEYWORDS = `and as asc between case cast collate desc distinct else end escape false
  filter first ilike in interval is lambda last like nocase not null nulls or over similar then to
  true when`.split(/\s+/);
export const CLAUSES = `all by create delete drop except exists from full group having inner insert
  intersect into join left limit offset on order outer partition qualify right select set table
  truncate union update using values where with`.split(/\s+/);
/** With these, all that DuckDB does not take for a column's name. */
const RARER = `analyse analyze anti any array asof asymmetric at authorization binary both check
  collation column concurrently constraint cross default deferrable describe do fetch for foreign
  freeze glob initially isnull lateral leading natural notnull only overlaps pivot pivot_longer
  pivot_wider placing positional primary references returning semi show some summarize symmetric
  tablesample trailing unique unpack unpivot variadic verbose window`.split(/\s+/);
const RESERVED = new Set([...KEYWORDS, ...CLAUSES, ...RARER]);

const WORD = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const PART = `(?:${WORD}|"(?:[^"]|"")+")`;
const IS_WORD = new RegExp(`^${WORD}$`, "u");
/** Text, comments, parameters, numbers, and the types of casts. */
const NO_NAME = String.raw`'[^']*'?|--.*|/\*[^]*?\*/|\$${PART}|\d[\w.]*|::\s*\w+|\bas\s+\w+`;
const UNIT = String.raw`\bextract\s*\(\s*\w+|\binterval\s+(?:\d+|'\d+')\s+\w+`;
const TOKEN = new RegExp(
  String.raw`${NO_NAME}|${UNIT}|(${PART}(?:\.${PART})*)(\s*(?:\(|:=|'[^']*'))?`,
  "giu",
);

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** A column as an expression names it. A lookup's is `lookup.column`. */
export function reference(name: string): string {
  const parts = name.split(".");
  if (parts.length > 2 || parts.includes("")) return quoted(name);
  const isBare = (part: string) => IS_WORD.test(part) && !RESERVED.has(part.toLowerCase());
  return parts.map((part) => (isBare(part) ? part : quoted(part))).join(".");
}

export function parameter(name: string): string {
  return `$${IS_WORD.test(name) ? name : quoted(name)}`;
}

export function unquoted(token: string): string {
  return token.replace(/"((?:[^"]|"")+)"/g, (_, inner: string) => inner.replaceAll('""', '"'));
}

/** The column that the expression is just a reference to. */
export function referenced(expression: string): string | undefined {
  return reference(unquoted(expression)) === expression ? unquoted(expression) : undefined;
}

/** The expression, with other names for some of these columns. Case does not count. */
export function withNames(expression: string, names: Map<string, string>): string {
  const lower = new Map([...names].map(([old, name]) => [old.toLowerCase(), reference(name)]));
  const whole = /^(\d+|null|true|false)$/i.test(expression.trim())
    ? undefined
    : lower.get(expression.trim().toLowerCase());
  const change = (name: string) => lower.get(name.toLowerCase());
  return whole ?? replaceNames(expression, change);
}

export function replaceNames(expression: string, by: (name: string) => string | undefined): string {
  return expression.replace(TOKEN, (token, name?: string, call?: string) => {
    const isColumn = name && !call && !/^(null|true|false)$/i.test(name);
    return (isColumn && by(unquoted(name))) || token;
  });
}

/** In lower case, all that may be a column. A whole expression may be a name with no quotes. */
export function namesIn(expression: string): Set<string> {
  const names = new Set([expression.trim().toLowerCase()]);
  replaceNames(expression, (name) => void names.add(name.toLowerCase()));
  return names;
}
