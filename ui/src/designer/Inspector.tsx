import { Maximize2, Shuffle, Trash2 } from "lucide-react";
import { type KeyboardEvent, useId, useMemo, useState } from "react";

import { OptionsForm } from "../forms/OptionsForm";
import type { Scope } from "../forms/scope";
import { Button } from "../parts/Button";
import { at, type Mapping } from "../values";
import { type Entry, withEntry, withSlot } from "./draft";
import type { Editor } from "./editor";
import { objection, renamed } from "./edits";
import type { Findings } from "./findings";
import { KindIcon } from "./icons";
import { hasRoutes, INPUT } from "./links";
import { ProblemFooter } from "./ProblemFooter";

interface Props {
  editor: Editor;
  entry: Entry;
  findings: Findings;
  scope: Scope;
  onOpen: () => void;
}

/** The options and settings of the selected step or task. */
export function Inspector({ editor, entry, findings, scope, onOpen }: Props) {
  const { kinds, sheet, isEditable } = editor;
  const kind = kinds.get(entry.kind);
  const problem = findings.problems.get(entry.name);
  const parts = editor.partsOf(entry);
  const isStep = sheet.level === "flow";
  const hasOptions =
    Object.keys(kind.schema.properties ?? {}).length + entry.options.pairs.length > 0;
  const form = { scope, problem, readOnly: !isEditable };
  const hidden = [
    "name",
    "position",
    INPUT,
    ...(hasRoutes(sheet) ? [] : ["then", "otherwise", "together"]),
  ];

  const change = (part: "options" | "settings") => (value: Mapping) =>
    editor.edit(
      (now) => withEntry(now, entry.id, (each) => ({ ...each, [part]: value })),
      `${entry.id} ${part}`,
    );

  return (
    <>
      <header className="row">
        <KindIcon kind={kind} />
        <h2 className="spacer clipped">{kind.title}</h2>
        {isEditable && (
          <Button icon={Trash2} label={`Delete ${entry.name}`} onClick={() => editor.remove()} />
        )}
      </header>
      {parts.length > 1 && (
        <div className="parts" role="group" aria-label="The steps that it has become">
          {parts.map((part) => (
            <Button
              key={part.id}
              aria-pressed={part === entry}
              data-tone={findings.problems.has(part.name) ? "bad" : "accent"}
              onClick={() => editor.select([part.id])}
            >
              {kinds.get(part.kind).title}
            </Button>
          ))}
        </div>
      )}
      {kind.summary && (
        <p className="muted" title={kind.help}>
          {kind.summary.replaceAll("`", "")}
        </p>
      )}
      <div className="pair">
        <Name editor={editor} entry={entry} />
        {isStep && kind.role !== "source" && <Input editor={editor} entry={entry} scope={scope} />}
      </div>
      {(entry.inner || findings.opens.has(entry.name)) && (
        <Button icon={Maximize2} onClick={onOpen}>
          Open
        </Button>
      )}
      {isStep && entry.kind === "map" && (
        <Button icon={Shuffle} onClick={onOpen}>
          Open the Map editor
        </Button>
      )}
      {hasOptions && !(isStep && entry.kind === "map") && (
        <section id="options" aria-label="Options">
          <OptionsForm
            {...form}
            schema={kind.schema}
            value={entry.options}
            onChange={change("options")}
          />
        </section>
      )}
      <details open={!isStep || undefined}>
        <summary>
          <h3>{isStep ? "Settings" : "When it runs"}</h3>
        </summary>
        <OptionsForm
          {...form}
          schema={kinds.catalogue.settings[isStep ? "step" : "task"]}
          without={hidden}
          value={entry.settings}
          onChange={change("settings")}
        />
      </details>
      <ProblemFooter problem={problem} />
    </>
  );
}

/** Others follow a new name, so it counts only once it is whole. */
function Name({ editor, entry }: { editor: Editor; entry: Entry }) {
  const { sheet, kinds } = editor;
  const [typed, setTyped] = useState<string>();
  const name = typed?.trim() ?? entry.name;
  const refusal = objection(sheet, entry, name, kinds);
  const hint = useId();

  function commit() {
    if (name && name !== entry.name && !refusal)
      editor.edit((now) => renamed(now, entry, name, kinds));
    setTyped(undefined);
  }

  function press({ key, ctrlKey, metaKey }: KeyboardEvent) {
    const isSaving = (ctrlKey || metaKey) && key.toLowerCase() === "s";
    if ((key === "Enter" || isSaving) && !refusal) commit();
  }

  return (
    <label className="labelled">
      Name
      <input
        value={typed ?? entry.name}
        data-own-undo={typed === undefined ? undefined : true}
        spellCheck={false}
        readOnly={!editor.isEditable}
        aria-invalid={!!refusal}
        aria-describedby={hint}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
        onKeyDown={press}
      />
      <small id={hint}>{refusal}</small>
    </label>
  );
}

function Input({ editor, entry, scope }: { editor: Editor; entry: Entry; scope: Scope }) {
  const given = at(entry.settings, INPUT);
  const stream = typeof given === "string" ? given : "";
  const streams = useMemo(
    () => [...new Set(["", stream, ...scope.streams.keys()])],
    [stream, scope],
  );
  const choose = (name: string) =>
    editor.edit((now) =>
      withEntry(now, entry.id, (step) => withSlot(step, ["settings", INPUT], name || undefined)),
    );
  return (
    <label className="labelled">
      Input
      <select
        value={stream}
        disabled={!editor.isEditable}
        onChange={(event) => choose(event.target.value)}
      >
        {streams.map((name) => (
          <option key={name} value={name}>
            {name || "None"}
          </option>
        ))}
      </select>
    </label>
  );
}
