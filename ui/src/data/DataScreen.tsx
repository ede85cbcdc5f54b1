import "./data.css";

import { LoaderCircle } from "lucide-react";
import { useState } from "react";

import { Button } from "../parts/Button";
import { Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { ColumnTypes } from "./ColumnTypes";
import { type Draft, useTrial } from "./draft";
import { FormatFields } from "./FormatFields";
import { Outcome } from "./Outcome";
import { SaveForm } from "./SaveForm";

const UNCHANGED = { options: {}, columns: {}, names: {} };

export function DataScreen({ path, definition }: Pick<Draft, "path" | "definition">) {
  const [draft, setDraft] = useState<Draft>({ path, definition, ...UNCHANGED, whole: false });
  const [round, setRound] = useState(0);
  const { trial, error, isCurrent } = useTrial(draft);
  const change = (changes: Partial<Draft>) => setDraft({ ...draft, ...changes });
  const isChanged = [draft.options, draft.columns, draft.names].some((e) => Object.keys(e).length);

  function startOver() {
    change(UNCHANGED);
    setRound(round + 1);
  }

  return (
    <div className="data">
      <header className="row">
        <div className="clipped">
          <h1 className="clipped">{definition ?? path}</h1>
          <p className="muted clipped">
            {definition
              ? `A definition in rowmill.yaml${trial?.options.path ? `, for ${trial.options.path}` : ""}`
              : "Settle how this file is read, and name it for flows to use."}
          </p>
        </div>
        {!isCurrent && trial && <LoaderCircle className="spinning muted" aria-label="Reading" />}
        <span className="spacer" />
        {isChanged && (
          <Button look="quiet" onClick={startOver}>
            Undo changes
          </Button>
        )}
        {trial && (
          <SaveForm
            draft={draft}
            trial={trial}
            isCurrent={isCurrent}
            isChanged={isChanged}
            onSaved={startOver}
          />
        )}
      </header>
      {error && <Notice>{error.message}</Notice>}
      {trial ? (
        <div className="data-body">
          <aside key={round} className="card" aria-label="Definition">
            <FormatFields draft={draft} trial={trial} onChange={change} />
            <ColumnTypes draft={draft} trial={trial} onChange={change} />
          </aside>
          <Outcome
            draft={draft}
            trial={trial}
            isCurrent={isCurrent}
            onWhole={(whole) => change({ whole })}
          />
        </div>
      ) : (
        !error && <Waiting />
      )}
    </div>
  );
}
