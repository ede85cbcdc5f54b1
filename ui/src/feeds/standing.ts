import { useState } from "react";

import { get } from "../api";
import { lastInput, type Standing, useWatched } from "./feed";

export const PERIODS = {
  "10 min": { code: "10m", seconds: 600 },
  "1 hour": { code: "1h", seconds: 3600 },
  "24 hours": { code: "24h", seconds: 86_400 },
  "30 days": { code: "30d", seconds: 2_592_000 },
};
export type Period = keyof typeof PERIODS;
export const PERIOD_NAMES = Object.keys(PERIODS) as Period[];

/** Until the user picks a period, it is the shortest that reaches back to the last input. */
export function useStanding(state: string | undefined) {
  const [chosen, onPeriod] = useState<Period>();
  const { data, error } = useWatched(
    ["standing", state, chosen],
    async (signal) => {
      const ask = async (period: Period) => {
        const query = { state, period: PERIODS[period].code };
        const standing = state ? await get<Standing | null>("feeds/standing", query, signal) : null;
        return { state, period, standing };
      };
      const first = await ask(chosen ?? "10 min");
      const fitting = chosen ?? periodSince(lastInput(first.standing?.groups ?? []));
      return fitting === first.period ? first : ask(fitting);
    },
    { keepsLast: true },
  );
  const standing = data?.state === state ? data?.standing : undefined;
  return { standing, error, period: chosen ?? data?.period ?? "10 min", onPeriod };
}

function periodSince(time: string | undefined): Period {
  const seconds = time ? (Date.now() - Date.parse(time)) / 1000 : 0;
  return PERIOD_NAMES.find((name) => seconds < 0.95 * PERIODS[name].seconds) ?? "30 days";
}
