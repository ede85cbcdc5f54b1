import { use } from "react";

import { at, EMPTY, isMapping, keysOf } from "../../values";
import { FormContext } from "../context";
import { shown } from "../scalars";
import { Card, Settings } from "./Card";
import { useCardKeys } from "./cardKeys";
import { MapContext } from "./context";
import { lookupColumns, withEntry, withKeyPair, withLookupNamed } from "./model";
import { Pane } from "./Pane";
import { Sources } from "./Sources";

/** The main input, and the lookups in their order. */
export function Inputs({ input }: { input: string | null }) {
  const { map, change } = use(MapContext);
  const { scope } = use(FormContext);
  const lookups = keysOf(at(map, "lookups"));
  const keys = useCardKeys(lookups);
  const add = () => change(withEntry(map, "lookups", "lookup", EMPTY));
  return (
    <Pane title="Inputs" adding="Add lookup" onAdd={add}>
      <section className="map-card" aria-label="Main input">
        <header>
          <b className="clipped spacer">{input ?? "No input"}</b>
          <span className="status" data-tone="accent">
            main
          </span>
        </header>
        <Sources label="Columns of the input" columns={scope.columns} />
        {!scope.columns.length && (
          <p className="map-hint">Its columns show once the steps before the map pass the check.</p>
        )}
      </section>
      {lookups.map((name, index) => (
        <Lookup key={keys[index]} name={name} earlier={lookups.slice(0, index)} />
      ))}
    </Pane>
  );
}

function Lookup({ name, earlier }: { name: string; earlier: string[] }) {
  const { map, change } = use(MapContext);
  const { scope } = use(FormContext);
  const usable = [...scope.columns, ...earlier.flatMap((each) => lookupColumns(map, each, scope))];
  const key = at(map, "lookups", name, "key");
  const keyed = isMapping(key) ? key.pairs.map(([, column]) => column) : [key].flat();
  function addKey(source: string, column: string) {
    if (usable.some((each) => each.name === source)) change(withKeyPair(map, name, source, column));
  }
  return (
    <Card
      part="lookups"
      name={name}
      columns={usable}
      badge={
        <span className="status" data-tone="blue">
          lookup
        </span>
      }
      onRenamed={(from, to) => change(withLookupNamed(map, from, to))}
    >
      <Settings
        part="lookups"
        name={name}
        options={["table", "key", "match", "missing", "match_nulls"]}
      />
      <Sources
        label={`Columns of ${name}`}
        columns={lookupColumns(map, name, scope)}
        prefix={`${name}.`}
        keys={keyed.map((column) => shown(column).toLowerCase())}
        onDropped={addKey}
      />
    </Card>
  );
}
