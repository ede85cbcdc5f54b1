import { CircleCheck, Clock, LoaderCircle } from "lucide-react";
import { useState } from "react";

import { Empty } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { Status } from "../parts/Status";
import { Tabs } from "../parts/Tabs";
import { useLatestRun } from "../runs/live";
import { RunPanel } from "../runs/RunPanel";
import { counted, number, sentence } from "../wording";
import { Changes, Source } from "./Changes";
import { portsOf } from "./drawing";
import type { Editor } from "./editor";
import { type Findings, TONES, UNCHECKED, worstFirst } from "./findings";
import { INPUT, MAIN, streamOf } from "./links";
import { usePreview } from "./preview";
import { Rows } from "./Rows";
import type { Session } from "./session";

const VIEWS = ["Rows", "Columns", "SQL"] as const;
export type Tab = (typeof VIEWS)[number] | "Problems" | "Run" | "YAML" | "Python";

interface Props {
  session: Session;
  editor: Editor;
  subject: string;
  findings: Findings;
  tab: Tab;
  onTab: (tab: Tab) => void;
}

/** What is under the canvas. */
export function Pane({ session, editor, subject, findings, tab: wanted, onTab }: Props) {
  const { language, text } = session.opened;
  const source = language === "YAML" || language === "Python" ? [language] : [];
  const tabs: Tab[] = [
    ...(editor.sheet.level === "flow" ? VIEWS : []),
    "Problems",
    "Run",
    ...source,
  ];
  const tab = tabs.includes(wanted) ? wanted : "Problems";
  const view = VIEWS.find((each) => each === tab);
  const { stream, streams, choose } = useStream(editor, findings, subject);
  const found = usePreview(subject, view && stream);
  const run = useLatestRun(session.path);
  const faults = [...findings.problems.values()].filter((each) => each.kind !== "later");

  function badge(of: Tab) {
    if (of === "Run" && run) return <Status of={run.status} brief />;
    return (
      of === "Problems" &&
      faults.length > 0 && (
        <span
          className="status"
          data-tone={faults.some((each) => each.kind === "error") ? "bad" : "warning"}
        >
          {faults.length}
        </span>
      )
    );
  }

  return (
    <section className="pane" aria-label="Results">
      <header className="row">
        <Tabs label="Results" tabs={tabs} chosen={tab} onChoose={onTab} badge={badge} />
        <span className="spacer" />
        {view && found.isBusy && <LoaderCircle className="spinning muted" />}
        {view && found.preview && !found.error && (
          <span className="muted clipped">
            {found.preview.is_whole
              ? counted(found.preview.profiled, "row")
              : `First ${number(found.preview.profiled)} rows`}
          </span>
        )}
        {view && stream !== undefined && (
          <select
            aria-label="Stream to show"
            value={stream}
            onChange={(event) => choose(event.target.value)}
          >
            {streams.map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        )}
      </header>
      <div role="tabpanel" aria-label={tab}>
        {view && <Rows view={view} stream={stream} {...found} />}
        {tab === "Problems" && <Problems editor={editor} findings={findings} />}
        {tab === "Run" && <RunPanel file={session.path} />}
        {tab === "YAML" && <Changes session={session} />}
        {tab === "Python" && <Source text={text} />}
      </div>
    </section>
  );
}

/** The stream to show. For a step that is not right yet it is its input, to work from. */
function useStream(
  { entry, link, links, sheet, shown }: Editor,
  findings: Findings,
  subject: string,
) {
  const [chosen, setChosen] = useState<[id: string, stream: string]>();
  const own = entry && sheet.level === "flow" ? portsOf(entry, "flow", links, findings) : [];
  const outputs = own.map((port) => streamOf(entry?.name ?? MAIN, port));
  // A folded tile's rows are those that leave its last part.
  const leaving = shown.links.find((each) => each.source === entry && each.port === MAIN);
  if (leaving && !outputs.includes(leaving.text)) outputs.unshift(leaving.text);
  const inputs = link ? [link] : links.filter((each) => each.target === entry);
  const streams = new Map([
    ...inputs.map(
      ({ text, inlet }) =>
        [text, link ? text : `${inlet === INPUT ? "Input" : inlet}: ${text}`] as const,
    ),
    ...outputs.map((name) => [name, name] as const),
  ]);
  const isWrong =
    entry &&
    findings.problems.has(entry.name) &&
    findings.problems.get(entry.name)?.kind !== "later";
  const usual = (isWrong ? inputs[0]?.text : outputs[0]) ?? inputs[0]?.text ?? outputs[0];
  const stream = chosen && chosen[0] === entry?.id && streams.has(chosen[1]) ? chosen[1] : usual;
  // A step that is new, or newly named, is unknown to the server until the edits pause.
  const isKnown =
    !entry ||
    !subject.includes('"draft"') ||
    subject.includes(`"name":${JSON.stringify(entry.name)}`);
  return {
    stream: isKnown ? stream : inputs[0]?.text,
    streams: [...streams],
    choose: (name: string) => entry && setChosen([entry.id, name]),
  };
}

function Problems({ editor, findings }: { editor: Editor; findings: Findings }) {
  if (findings === UNCHECKED) return <Empty icon={Clock} title="Not checked yet" />;
  if (findings.problems.size === 0)
    return <Empty icon={CircleCheck} title="The check finds nothing wrong" />;
  const problems = [...findings.problems].sort(([, a], [, b]) => worstFirst(a, b));
  const select = (name: string) =>
    editor.select(
      editor.sheet.entries.filter((entry) => entry.name === name).map((entry) => entry.id),
    );
  return (
    <div className="problems padded">
      {problems.map(([name, { kind, message }]) => (
        <button key={name} type="button" onClick={() => select(name)}>
          <Notice tone={TONES[kind]}>
            {name && <b>{name}</b>} {sentence(message)}
          </Notice>
        </button>
      ))}
    </div>
  );
}
