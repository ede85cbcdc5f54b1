import { useMutation } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { useMemo, useState } from "react";
import { flushSync } from "react-dom";

import { Refusal } from "../api";
import type { Catalogue } from "../catalogue";
import { Button } from "../parts/Button";
import { Empty } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { useStored } from "../parts/stored";
import { fileLink, go, type Place } from "../routes";
import { chooseFor, useChoices } from "../runs/choices";
import { StartDialog } from "../runs/StartDialog";
import { Canvas } from "./Canvas";
import { Conflict } from "./Conflict";
import type { Entry } from "./draft";
import { nextPort } from "./drawing";
import { type Drop, useEditor } from "./editor";
import { useFindings, useSubject } from "./findings";
import { Inspector } from "./Inspector";
import { MapDialog } from "./MapDialog";
import { Overview } from "./Overview";
import { Palette } from "./Palette";
import { Pane, type Tab } from "./Pane";
import { scopeOf } from "./scope";
import { type Session, useConflict } from "./session";
import { focusOptions, useShortcuts } from "./shortcuts";
import { Splitter } from "./Splitter";
import { Toolbar } from "./Toolbar";
import { useWatched } from "./watched";

interface Props {
  session: Session;
  catalogue: Catalogue;
  place: Place & { within: string[] };
  reopen: () => void;
}

/** An address that is half typed names another server, which must get no request and no password. */
const hasAddress = (edited: unknown) => /"url"|:\/\//.test(JSON.stringify(edited));

export function Designer({ session, catalogue, place, reopen }: Props) {
  const { path } = session;
  const { within, from } = place;
  const editor = useEditor(session, within, catalogue, place.select);
  const { sheet, links, entry, kinds } = editor;
  const [isTyping, setTyping] = useState(false);
  const [choices] = useChoices(path);
  const [dialog, setDialog] = useState<"run" | "map" | "conflict">();
  const isHeld =
    (isTyping || dialog === "run") && hasAddress(entry && !dialog ? entry : [choices, sheet]);
  const { subject, isSettled } = useSubject(session, within, isHeld);
  const { findings, error: lost, isChecking } = useFindings(subject);
  const scope = useMemo(
    () => ({ ...scopeOf({ sheet, links, entry }, findings), file: path }),
    [sheet, links, entry, findings, path],
  );
  const watched = useWatched(session, place);
  const hasConflict = useConflict(session, reopen);

  const [tab, setTab] = useState<Tab>("Rows");
  const [width, setWidth] = useStored("inspector", 340);
  const [height, setHeight] = useStored("pane", Math.min(310, Math.round(innerHeight * 0.35)));
  const close = () => setDialog(undefined);

  const saving = useMutation({
    mutationFn: async () => {
      if (session.state.draft !== session.state.saved && !session.state.isSaving)
        await session.save();
    },
    onError: (error) => isConflict(error) && setDialog("conflict"),
  });
  const save = () => saving.mutate();
  const run = () => saving.mutate(undefined, { onSuccess: () => setDialog("run") });
  useShortcuts(editor, { save, run, undo: session.undo, redo: session.redo });

  function open({ name, kind, inner }: Entry) {
    const file = findings.opens.get(name);
    if (inner) go(fileLink(path, { within: [...within, name], from }));
    else if (file) {
      chooseFor(file.path, { params: file.params, env: choices.env });
      go(fileLink(file.path, { from: [path, [...within, name].join("/")] }));
    } else if (kind === "map") setDialog("map");
    else focusOptions();
  }

  function add(kind: string, drop?: Drop) {
    const port = entry && nextPort(entry, sheet.level, links, findings);
    flushSync(() => editor.add(kind, drop, port)); // So that the very next key goes into its form.
    focusOptions();
  }

  const failure = lost ?? (isConflict(saving.error) ? null : saving.error);
  return (
    <div className="designer" aria-busy={isChecking || !isSettled}>
      <Toolbar session={session} place={place} isChecking={isChecking} onSave={save} onRun={run} />
      {failure && <Notice>{failure.message}</Notice>}
      {editor.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {hasConflict && (
        <Notice tone="warning">
          <div className="row">
            <span className="spacer">
              This file has changed on disk since you began to edit it.
            </span>
            <Button onClick={() => setDialog("conflict")}>Compare</Button>
          </div>
        </Notice>
      )}
      <div className="bench">
        <div
          className="middle"
          style={{ gridTemplateRows: `minmax(0, 1fr) 0 min(${height}px, 80%)` }}
        >
          {editor.isEditable && <Palette kinds={kinds} level={sheet.level} onAdd={add} />}
          <Canvas editor={editor} findings={findings} watched={watched} onAdd={add} onOpen={open} />
          {sheet.entries.length === 0 && (
            <Empty
              icon={Workflow}
              title={sheet.level === "flow" ? "Start with a step that reads" : "Start with a task"}
            >
              <p>
                Drag one here from the palette, or press <kbd>/</kbd> and type its name.
                Talend&apos;s and Kettle&apos;s names work too.
              </p>
            </Empty>
          )}
          <Splitter label="Height of the results" axis="y" size={height} onResize={setHeight} />
          <Pane
            session={session}
            editor={editor}
            subject={subject}
            findings={findings}
            tab={tab}
            onTab={setTab}
          />
        </div>
        <Splitter label="Width of the inspector" axis="x" size={width} onResize={setWidth} />
        <aside
          className="inspector"
          aria-label="Inspector"
          style={{ width }}
          onFocus={() => setTyping(true)}
          // The field keeps the focus while the user fetches the rest from another window.
          onBlur={({ target }) => setTyping(target === document.activeElement)}
        >
          {entry ? (
            <Inspector
              key={entry.id}
              editor={editor}
              entry={entry}
              findings={findings}
              scope={scope}
              onOpen={() => open(entry)}
            />
          ) : (
            <Overview
              path={path}
              isTop={within.length === 0}
              editor={editor}
              findings={findings}
              scope={scope}
            />
          )}
          {isHeld && !isSettled && (
            <footer>
              <Notice tone="blue">
                This may name a server, so it is checked once you leave the form.
              </Notice>
            </footer>
          )}
        </aside>
      </div>
      {dialog === "run" && (
        <StartDialog file={path} onStarted={() => setTab("Run")} onClose={close} />
      )}
      {dialog === "conflict" && <Conflict session={session} reopen={reopen} onClose={close} />}
      {dialog === "map" && entry && (
        <MapDialog
          editor={editor}
          entry={entry}
          findings={findings}
          scope={scope}
          onClose={close}
        />
      )}
    </div>
  );
}

const isConflict = (error: Error | null) => error instanceof Refusal && error.status === 409;
