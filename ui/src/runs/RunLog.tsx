import { useQuery, useQueryClient } from "@tanstack/react-query";
import { memo, useLayoutEffect, useRef } from "react";

import { get } from "../api";
import { counted } from "../wording";
import { PULSE } from "./live";
import { clock } from "./time";

interface Line {
  number: number;
  time: string;
  level: string;
  source: string;
  text: string;
}

interface Log {
  lines: Line[];
  is_whole: boolean;
}

const MOST_LINES = 2000;

function useLog(child: string): Line[] {
  const client = useQueryClient();
  const queryKey = ["run log", child];
  const { data } = useQuery({
    queryKey,
    async queryFn({ signal }): Promise<Log> {
      const known = client.getQueryData<Log>(queryKey)?.lines ?? [];
      const more = await get<Log>(`runs/${child}/log`, { after: known.at(-1)?.number }, signal);
      const lines = more.lines.length ? [...known, ...more.lines].slice(-MOST_LINES) : known;
      return { lines, is_whole: more.is_whole };
    },
    refetchInterval: ({ state }) => !state.data?.is_whole && (state.error ? 2000 : PULSE),
    structuralSharing: false,
  });
  return data?.lines ?? [];
}

/** It follows its end, unless the user has scrolled away from there. */
export function RunLog({ child }: { child: string }) {
  const lines = useLog(child);
  const box = useRef<HTMLDivElement>(null);
  const scrolled = useRef({ top: 0, follows: true });
  useLayoutEffect(() => {
    const log = box.current as HTMLElement;
    const follow = () => scrolled.current.follows && log.scrollTo({ top: log.scrollHeight });
    const resizing = new ResizeObserver(follow);
    resizing.observe(log);
    follow();
    return () => resizing.disconnect();
  }, [lines]);
  const dropped = (lines[0]?.number ?? 1) - 1;
  return (
    <div
      ref={box}
      className="run-log mono"
      role="log"
      aria-label="Log"
      aria-live="off"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        const { top, follows } = scrolled.current;
        const isAtEnd = scrollHeight - scrollTop - clientHeight < 24;
        scrolled.current = { top: scrollTop, follows: isAtEnd || (follows && scrollTop >= top) };
      }}
    >
      {dropped > 0 && <p className="muted">Not kept: the first {counted(dropped, "line")}</p>}
      {lines.length === 0 && <p className="muted">Nothing has been logged yet.</p>}
      {lines.map((line) => (
        <LogLine key={line.number} line={line} />
      ))}
    </div>
  );
}

const LogLine = memo(function LogLine({ line }: { line: Line }) {
  return (
    <div data-level={line.level}>
      <time dateTime={line.time}>{clock(line.time)}</time>
      <span>
        {line.source && <b>{line.source} </b>}
        {line.text}
      </span>
    </div>
  );
});
