import { Search } from "lucide-react";
import { Fragment, type KeyboardEvent, useMemo, useState } from "react";

import type { Level } from "./draft";
import { KindIcon } from "./icons";
import type { Kinds } from "./kinds";
import { search } from "./search";

export const DRAGGED_KIND = "application/x-rowmill-kind";

export function Palette({
  kinds,
  level,
  onAdd,
}: {
  kinds: Kinds;
  level: Level;
  onAdd: (kind: string) => void;
}) {
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const matches = useMemo(
    () =>
      search(
        kinds.all.filter(({ kind }) => kind !== "gap"),
        typed,
      ),
    [kinds, typed],
  );
  const noun = level === "flow" ? "step" : "task";

  function type(text: string) {
    setTyped(text);
    setActive(0);
  }

  function add(kind: string) {
    onAdd(kind);
    type("");
  }

  function press(event: KeyboardEvent) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const match = matches[active];
    if (by) {
      const next = Math.max(0, Math.min(matches.length - 1, active + by));
      setActive(next);
      document.getElementById(`kind-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && match) add(match.kind.kind);
    else if (event.key === "Escape" && typed) type("");
    else return;
    event.preventDefault();
  }

  return (
    <aside className="palette" aria-label="Palette">
      <div className="palette-search">
        <Search />
        <input
          id="palette-search"
          data-own-undo={typed ? true : undefined}
          role="combobox"
          aria-label={`Add a ${noun}`}
          aria-controls="kinds"
          aria-expanded
          aria-activedescendant={`kind-${active}`}
          placeholder={`Add a ${noun}`}
          autoComplete="off"
          spellCheck={false}
          value={typed}
          onChange={(event) => type(event.target.value)}
          onKeyDown={press}
        />
        <kbd>/</kbd>
      </div>
      <div id="kinds" role="listbox" aria-label={`Kinds of ${noun}`} tabIndex={-1}>
        {matches.map(({ kind, alias }, index) => (
          <Fragment key={kind.kind}>
            {!typed && kind.group !== matches[index - 1]?.kind.group && (
              <h3 role="presentation">{kind.group}</h3>
            )}
            <div
              id={`kind-${index}`}
              role="option"
              aria-selected={index === active}
              title={kind.summary}
              draggable
              onDragStart={(event) => event.dataTransfer.setData(DRAGGED_KIND, kind.kind)}
              onDragEnd={() => type("")}
              onClick={() => add(kind.kind)}
            >
              <KindIcon kind={kind} />
              <span className="clipped">
                {kind.title}
                {alias && (
                  <small className="clipped">
                    {alias.name} in {alias.tool}
                  </small>
                )}
              </span>
            </div>
          </Fragment>
        ))}
        {matches.length === 0 && (
          <p className="muted">No {noun} goes by that name, here or in Talend or Kettle.</p>
        )}
      </div>
    </aside>
  );
}
