import { ListPlus } from "lucide-react";
import { use, useState } from "react";

import { Button } from "../../parts/Button";
import type { Column } from "../../parts/RowsTable";
import { at, EMPTY, isMapping, keysOf, type Value } from "../../values";
import { FormContext, within } from "../context";
import { withKey } from "../grid";
import { PairsField } from "../PairsField";
import { EXPRESSIONS, fits } from "../shapes";
import { YamlField } from "../YamlField";
import { Card, Settings } from "./Card";
import { useCardKeys } from "./cardKeys";
import { MapContext, takingColumns } from "./context";
import { columnsOf, groupAt, withColumns, withEntry, withPart } from "./model";
import { Pane } from "./Pane";

/** `columns` are those of the input and the lookups. */
export function Outputs({ columns }: { columns: Column[] }) {
  const { map, change } = use(MapContext);
  const outputs = keysOf(at(map, "outputs"));
  const keys = useCardKeys(outputs);
  const add = () => change(withEntry(map, "outputs", "out", EMPTY));
  return (
    <Pane title="Outputs" adding="Add output" onAdd={add}>
      {outputs.map((name, index) => (
        <Output key={keys[index]} name={name} isMain={index === 0} columns={columns} />
      ))}
      {!outputs.length && <p className="map-hint">Add an output, or map a column to start one.</p>}
    </Pane>
  );
}

function Output({ name, isMain, columns }: { name: string; isMain: boolean; columns: Column[] }) {
  const { map, change, fault, target, setTarget, mapColumns } = use(MapContext);
  const { scope, readOnly } = use(FormContext);
  // A list of names is one again as soon as it can be, whatever was typed in between.
  const [asList] = useState(() => !isMapping(at(map, "outputs", name, "columns")));
  const takesMisses = at(map, "outputs", name, "takes") === "misses";
  const variables = takesMisses ? [] : keysOf(at(map, "variables"));
  const field = {
    label: "Columns",
    value: columnsOf(map, name),
    fault: within(within(within(fault, "outputs"), name), "columns"),
    onChange: (value?: Value) => change(withColumns(map, name, value, asList)),
  };

  function rename(from: string, to: string) {
    change(withPart(map, "outputs", withKey(groupAt(map, "outputs"), from, to)), [from, to]);
    setTarget(to);
  }
  return (
    <Card
      part="outputs"
      name={name}
      columns={[...columns, ...variables.map((each) => ({ name: each, type: "variable" }))]}
      badge={
        isMain && (
          <span className="status" data-tone="accent" title="The first output is also the main one">
            main
          </span>
        )
      }
      aria-current={!readOnly && name === target}
      onRenamed={rename}
      onFocus={() => setTarget(name)}
      onPointerDown={() => setTarget(name)}
      {...takingColumns((source) => mapColumns([source], name))}
    >
      <Settings part="outputs" name={name} options={["condition", "takes"]} />
      <div className="map-columns">
        {field.value == null && (
          <p className="map-hint row">
            <span className="spacer">
              It has every column of the input{variables.length ? " and the variables" : ""}, until
              you map some.
            </span>
            {!readOnly && scope.columns.length > 0 && (
              <Button
                className="small"
                look="quiet"
                icon={ListPlus}
                onClick={() =>
                  mapColumns([...scope.columns.map((each) => each.name), ...variables], name)
                }
              >
                List them
              </Button>
            )}
          </p>
        )}
        {fits(EXPRESSIONS, field.value) ? (
          <PairsField {...field} shape={EXPRESSIONS} adding="Add column" />
        ) : (
          <YamlField {...field} />
        )}
      </div>
    </Card>
  );
}
