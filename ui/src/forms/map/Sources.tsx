import { ArrowRight, ChevronsRight, KeyRound } from "lucide-react";
import { type KeyboardEvent, use, useState } from "react";

import { Button } from "../../parts/Button";
import type { Column } from "../../parts/RowsTable";
import { FormContext } from "../context";
import { reference } from "../sqlNames";
import { DRAGGED_COLUMN, MapContext, takingColumns } from "./context";

interface Props {
  label: string;
  columns: Column[];
  /** What their names start with, which is not shown. */
  prefix?: string;
  /** Those that are a lookup's key, in lower case. */
  keys?: string[];
  onDropped?: (source: string, column: string) => void;
}

const MANY = 16;

/** Columns to map: drag one, or go to it with the arrows and press Enter. */
export function Sources({ label, columns, prefix = "", keys = [], onDropped }: Props) {
  const { mapColumns } = use(MapContext);
  const { readOnly } = use(FormContext);
  const [wanted, setWanted] = useState("");
  const [current, setCurrent] = useState<string>();
  const short = (name: string) => name.slice(prefix.length);
  const found = columns.filter(({ name }) =>
    short(name).toLowerCase().includes(wanted.toLowerCase()),
  );
  const stop = found.find(({ name }) => name === current) ?? found[0];

  function onKeyDown(event: KeyboardEvent, name: string) {
    const item = event.currentTarget;
    const next = {
      ArrowDown: item.nextElementSibling,
      Enter: item.nextElementSibling,
      ArrowUp: item.previousElementSibling,
      Home: item.parentElement?.firstElementChild,
      End: item.parentElement?.lastElementChild,
    }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (event.key === "Enter") mapColumns([name]);
    (next as HTMLElement | null)?.focus();
  }

  if (!columns.length) return null;
  return (
    <div className="sources">
      <div className="row">
        {columns.length > MANY ? (
          <input
            type="search"
            aria-label={`Find in ${label}`}
            placeholder={`Find among ${columns.length} columns`}
            value={wanted}
            onChange={(event) => setWanted(event.target.value)}
          />
        ) : (
          <span className="spacer muted">Columns</span>
        )}
        {!readOnly && (
          <Button
            className="small"
            look="quiet"
            icon={ChevronsRight}
            onClick={() => mapColumns(found.map(({ name }) => name))}
          >
            Map all
          </Button>
        )}
      </div>
      <ul role="listbox" aria-label={label}>
        {found.map(({ name, type }) => (
          <li
            key={name}
            role="option"
            aria-label={short(name)}
            aria-description={type}
            aria-selected={name === current}
            tabIndex={name === stop?.name ? 0 : -1}
            data-source={name}
            draggable={!readOnly}
            onFocus={() => setCurrent(name)}
            onKeyDown={(event) => onKeyDown(event, name)}
            onDoubleClick={() => mapColumns([name])}
            onDragStart={({ dataTransfer }) => {
              dataTransfer.setData(DRAGGED_COLUMN, name);
              dataTransfer.setData("text/plain", reference(name));
            }}
            {...(onDropped && takingColumns((source) => onDropped(source, short(name))))}
          >
            <span className="clipped">{short(name)}</span>
            {keys.includes(short(name).toLowerCase()) && <KeyRound className="key" />}
            <small className="spacer">{type}</small>
            {!readOnly && <ArrowRight className="send" onClick={() => mapColumns([name])} />}
          </li>
        ))}
      </ul>
    </div>
  );
}
