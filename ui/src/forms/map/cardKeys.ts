import { useState } from "react";

/** React's keys for these names. A card that is renamed or moved keeps its own, and the focus. */
export function useCardKeys(names: string[]): number[] {
  const [known, setKnown] = useState({ names, keys: names.map((_, index) => index) });
  if (JSON.stringify(names) === JSON.stringify(known.names)) return known.keys;
  const unused = Math.max(-1, ...known.keys) + 1;
  const keys = names.map((name, index) => {
    const isRenamed =
      names.length === known.names.length && !names.includes(known.names[index] ?? "");
    return (
      known.keys[known.names.indexOf(name)] ??
      (isRenamed ? known.keys[index] : undefined) ??
      unused + index
    );
  });
  setKnown({ names, keys });
  return keys;
}
