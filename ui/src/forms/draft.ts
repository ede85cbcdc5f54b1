import { useState } from "react";

import type { Value } from "../values";

type Given = Value | undefined;

export function isSame(one: Given, other: Given): boolean {
  return one === other || JSON.stringify(one) === JSON.stringify(other);
}

/**
 * What a field shows while it is edited, which is more than its value: a half-typed number, a
 * line with no name yet. It starts anew when the value changes from outside, as by an undo.
 */
export function useDraft<D>(
  value: Given,
  start: (value: Given) => D,
  onChange: (value: Given) => void,
): [draft: D, edit: (draft: D, value: Given) => void, first: Given] {
  const fresh = () => ({ draft: start(value), first: value, seen: value, given: value });
  const [held, setHeld] = useState(fresh);
  if (!isSame(value, held.seen)) {
    setHeld(isSame(value, held.given) ? { ...held, seen: value } : fresh());
  }
  function edit(draft: D, given: Given) {
    setHeld({ ...held, draft, given });
    if (!isSame(given, value)) onChange(given);
  }
  return [held.draft, edit, held.first];
}
