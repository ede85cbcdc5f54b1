import { useEffect, useState } from "react";

export function duration(seconds: number): string {
  if (seconds < 59.95) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const CLOCK = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

export const clock = (time: string) => CLOCK.format(new Date(time));

/** In the browser's time zone. */
export function moment(time: string): string {
  const day = DAY.format(new Date(time));
  return `${day === DAY.format(new Date()) ? "Today" : day}, ${clock(time)}`;
}

/** The time in milliseconds, which moves on only while `isTicking`. */
export function useNow(isTicking: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setNow(Date.now()), 100);
    return () => clearInterval(timer);
  }, [isTicking]);
  return now;
}

export const secondsSince = (time: string, now: number) =>
  Math.max(0, (now - Date.parse(time)) / 1000);
