import { useState } from "react";

/** State that this browser remembers. */
export function useStored<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(
    () => JSON.parse(localStorage.getItem(key) ?? "null") as T | null,
  );
  function store(next: T) {
    localStorage.setItem(key, JSON.stringify(next));
    setValue(next);
  }
  return [value ?? initial, store];
}
