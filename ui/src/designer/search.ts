import type { Kind } from "../catalogue";

export interface Match {
  kind: Kind;
  /** The other tool's name for it, if that is what matched. */
  alias?: Kind["aliases"][number];
}

const squeezed = (text: string) => text.toLowerCase().replace(/[^\p{L}\d]/gu, "");

/** Whole names first, then their starts, then any part, and last the words of a summary. */
export function search(kinds: Kind[], typed: string): Match[] {
  const wanted = squeezed(typed);
  const words = typed.toLowerCase().split(/\s+/);
  const tests = [
    (name: string) => name === wanted,
    (name: string) => name.startsWith(wanted),
    (name: string) => name.includes(wanted),
  ];
  const found: Match[] = [
    ...tests.flatMap((test) => [
      ...kinds
        .filter((kind) => test(squeezed(kind.title)) || test(squeezed(kind.kind)))
        .map((kind) => ({ kind })),
      ...kinds.flatMap((kind) =>
        kind.aliases.filter(({ name }) => test(squeezed(name))).map((alias) => ({ kind, alias })),
      ),
    ]),
    ...kinds
      .filter((kind) =>
        words.every((word) => `${kind.title} ${kind.summary}`.toLowerCase().includes(word)),
      )
      .map((kind) => ({ kind })),
  ];
  return found.filter(
    (match, index) => found.findIndex(({ kind }) => kind === match.kind) === index,
  );
}
