import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";

import { post } from "../api";
import { Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { useSettled } from "../parts/settled";
import { PAUSE } from "./findings";
import { type Session, useSession } from "./session";

type Line = [mark: " " | "+" | "-", text: string];

/** What saving would write, against the file as it is on disk now, and that file's version. */
export function useChanges(session: Session) {
  const { draft, version } = useSession(session);
  const edit = { path: session.path, text: session.opened.text, draft: useSettled(draft, PAUSE) };
  return useQuery({
    queryKey: ["changes", edit, version],
    queryFn: ({ signal }) =>
      post<{ version: string | null; lines: Line[] }>("changes", edit, signal),
    placeholderData: (before) => before,
    gcTime: 0,
  });
}

export function Changes({ session }: { session: Session }) {
  const { data, error } = useChanges(session);
  if (error)
    return (
      <div className="padded">
        <Notice>{error.message}</Notice>
      </div>
    );
  return data ? <Listing lines={data.lines} /> : <Waiting />;
}

export function Source({ text }: { text: string }) {
  return (
    <Listing
      lines={text
        .trimEnd()
        .split(/\r?\n/)
        .map((line) => [" ", line])}
    />
  );
}

export function Listing({ lines }: { lines: Line[] }) {
  const ref = useRef<HTMLPreElement>(null);
  const first = lines.findIndex(([mark]) => mark !== " ");
  useEffect(() => {
    ref.current?.children[first]?.scrollIntoView({ block: "center" });
  }, [first]);
  return (
    <pre ref={ref} className="listing numbered" tabIndex={0} aria-label="Text of the file">
      {lines.map(([mark, text], index) => {
        const Line = ({ " ": "div", "+": "ins", "-": "del" } as const)[mark];
        return (
          <Line key={index} data-tone={mark === "+" ? "good" : "bad"}>
            {text}
          </Line>
        );
      })}
    </pre>
  );
}
