/** Where a chart's axes are marked, and with what. */

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const format = (options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat("en", { hourCycle: "h23", ...options });
const DAY = { month: "short", day: "numeric" } as const;
const MINUTE = { hour: "2-digit", minute: "2-digit" } as const;

export const short = (count: number) => SHORT.format(count);

/** From zero, in round whole steps, until `most` is reached. */
export function levels(most: number): number[] {
  const least = Math.max(most / 4, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
  return Array.from({ length: Math.ceil(Math.max(most, 2) / step) + 1 }, (_, n) => n * step);
}

/** At most `most` moments between two, in seconds, that are round by the browser's clock. */
export function moments(from: number, to: number, most: number) {
  const minutes = [1, 2, 5, 10, 15, 30, 120, 240, 360, 720, 2880, 7200, 14_400];
  const step = 60 * (minutes.find((each) => 60 * each * most >= to - from) ?? 43_200);
  const shown = format(step >= 86_400 ? DAY : MINUTE);
  const offset = (time: number) => 60 * new Date(1000 * time).getTimezoneOffset();
  const first = Math.ceil((from - offset(from)) / step) * step;
  return Array.from({ length: most + 1 }, (_, n) => first + n * step)
    .map((local) => local + offset(local))
    .filter((time) => time >= from && time <= to)
    .map((time) => ({ time, label: shown.format(1000 * time) }));
}

export function stretch(start: number, seconds: number): string {
  const detail = seconds < 60 ? ({ second: "2-digit" } as const) : seconds > 60 ? DAY : {};
  return format({ ...MINUTE, ...detail }).formatRange(1000 * start, 1000 * (start + seconds));
}

export function length(seconds: number): string {
  if (seconds >= 3600) return `${seconds / 3600} hours`;
  return seconds === 60
    ? "a minute"
    : seconds > 60
      ? `${seconds / 60} minutes`
      : `${seconds} seconds`;
}
