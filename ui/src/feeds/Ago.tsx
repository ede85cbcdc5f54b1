import { useEffect, useState } from "react";

import { moment, secondsSince } from "../runs/time";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
] as const;

export function Ago({ time }: { time: string | null | undefined }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  if (!time) return "none";
  const seconds = secondsSince(time, now);
  const [unit, size] = UNITS.find(([, each]) => seconds >= 2 * each) ?? ["s", 1];
  return (
    <time dateTime={time} title={moment(time)}>
      {Math.floor(seconds / size)} {unit} ago
    </time>
  );
}
