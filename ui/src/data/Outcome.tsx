import { CircleCheck, FileQuestion } from "lucide-react";
import { useState } from "react";

import { Button } from "../parts/Button";
import { Empty } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { RowsTable } from "../parts/RowsTable";
import { Tabs } from "../parts/Tabs";
import { counted, number } from "../wording";
import type { Draft, Taste, Trial } from "./draft";

const TABS = ["Rows", "Rejects", "YAML"] as const;

interface Props {
  draft: Draft;
  trial: Trial;
  isCurrent: boolean;
  onWhole: (whole: boolean) => void;
}

export function Outcome({ draft, trial, isCurrent, onWhole }: Props) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Rows");
  const { taste, problem, notes } = trial;
  const isGuessing = draft.definition === null || trial.columns.some((each) => !each.is_declared);
  return (
    <div className="stack">
      {problem && <Notice>{problem}</Notice>}
      {notes.length > 0 && (
        <Notice tone="warning">
          <ul className="data-notes">
            {notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </Notice>
      )}
      {taste?.is_cut && isGuessing && (
        <Notice tone="blue">
          <div className="row data-extent">
            <span className="spacer">
              {!draft.whole
                ? "Types are guessed from the first records. A later value that does not fit would be rejected."
                : isCurrent
                  ? "Types are guessed from all the records."
                  : "Reading all the records…"}
            </span>
            <Button onClick={() => onWhole(!draft.whole)}>
              {draft.whole ? "Guess from the first" : "Guess from all"}
            </Button>
          </div>
        </Notice>
      )}
      <section className="card data-outcome" aria-label="What it reads" aria-busy={!isCurrent}>
        <header className="row">
          <Tabs
            label="View"
            tabs={TABS}
            chosen={tab}
            onChoose={setTab}
            badge={(name) =>
              name === "Rejects" &&
              !!taste?.rejected && (
                <span className="status" data-tone="bad">
                  {number(taste.rejected)}
                </span>
              )
            }
          />
          <span className="spacer" />
          <span className="muted" role="status">
            {taste && tally(taste)}
          </span>
        </header>
        <div role="tabpanel" aria-label={tab} className={`data-${tab.toLowerCase()}`}>
          {tab === "YAML" ? (
            <pre tabIndex={0}>{trial.yaml}</pre>
          ) : !taste ? (
            <Empty icon={FileQuestion} title="It cannot be read this way">
              <p>The rows appear as soon as the options suit the file.</p>
            </Empty>
          ) : tab === "Rows" ? (
            <RowsTable sample={taste.rows} />
          ) : taste.rejected ? (
            <RowsTable sample={taste.rejects} label="Rejects" />
          ) : (
            <Empty icon={CircleCheck} title="Every record that was read fits" />
          )}
        </div>
      </section>
    </div>
  );
}

function tally({ read, rejected, is_all }: Taste): string {
  const both = `${counted(read, "row")} and ${counted(rejected, "reject")}`;
  return is_all ? both : `${both} from the start of the data`;
}
