import { useEffect, useState } from "react";

/** The value once it has stood still for that many milliseconds, and is not held. */
export function useSettled<T>(value: T, pause: number, isHeld = false): T {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => isHeld || settle(value), pause);
    return () => clearTimeout(timer);
  }, [value, pause, isHeld]);
  return settled;
}
