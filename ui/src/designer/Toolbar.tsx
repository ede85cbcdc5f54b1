import {
  ChevronRight,
  FileDown,
  Keyboard,
  LoaderCircle,
  Lock,
  Play,
  Redo2,
  Undo2,
} from "lucide-react";
import { Fragment, useState } from "react";

import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { fileLink, type Place } from "../routes";
import { SaveAsYaml } from "./SaveAsYaml";
import { type Session, useSession } from "./session";
import { SHORTCUTS } from "./shortcuts";

interface Props {
  session: Session;
  place: Place;
  isChecking: boolean;
  onSave: () => void;
  onRun: () => void;
}

export function Toolbar({ session, place, isChecking, onSave, onRun }: Props) {
  const { draft, saved, past, future } = useSession(session);
  const { language } = session.opened;
  const [dialog, setDialog] = useState<"keys" | "import">();
  const close = () => setDialog(undefined);
  return (
    <header className="toolbar row">
      <Trail path={session.path} place={place} />
      {draft !== saved && (
        <span className="status" data-tone="warning">
          Not saved
        </span>
      )}
      {!session.isEditable && (
        <span className="status" data-tone="muted">
          <Lock />
          {language}, read-only
        </span>
      )}
      <span className="spacer" />
      {isChecking && (
        <LoaderCircle
          className="spinning muted checking"
          role="progressbar"
          aria-label="Checking"
        />
      )}
      <Button icon={Keyboard} label="Keyboard shortcuts" onClick={() => setDialog("keys")} />
      {session.isEditable && (
        <>
          <Button icon={Undo2} label="Undo" disabled={past.length === 0} onClick={session.undo} />
          <Button icon={Redo2} label="Redo" disabled={future.length === 0} onClick={session.redo} />
          <Button disabled={draft === saved} onClick={onSave}>
            Save
          </Button>
        </>
      )}
      {language !== "YAML" && language !== "Python" && (
        <Button icon={FileDown} onClick={() => setDialog("import")}>
          Save as YAML
        </Button>
      )}
      <Button look="primary" icon={Play} disabled={draft.entries.length === 0} onClick={onRun}>
        Run
      </Button>
      {dialog === "import" && <SaveAsYaml path={session.path} onClose={close} />}
      {dialog === "keys" && (
        <Dialog title="Keyboard shortcuts" onClose={close}>
          <dl className="keys">
            {SHORTCUTS.map(([keys, meaning]) => (
              <div key={keys}>
                <dt>{meaning}</dt>
                <dd>
                  {keys.split(", ").map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </header>
  );
}

/** From the file that runs this one, through this one, to the task that is open. */
export function Trail({ path, place: { within = [], from } }: { path: string; place: Place }) {
  const outer = from?.[1].split("/") ?? [];
  const stops = [
    ["Project", "#/"],
    ...(from
      ? [[from[0], fileLink(from[0], { within: outer.slice(0, -1), select: outer.at(-1) })]]
      : []),
    ...[path, ...within].map((name, depth) => [
      name,
      fileLink(path, { within: within.slice(0, depth), select: within[depth], from }),
    ]),
  ];
  return (
    <nav className="trail row" aria-label="Trail">
      {stops.slice(0, -1).map(([name, link]) => (
        <Fragment key={link}>
          <a className="clipped" href={link}>
            {name}
          </a>
          <ChevronRight />
        </Fragment>
      ))}
      <h1 className="clipped">{stops.at(-1)?.[0]}</h1>
    </nav>
  );
}
