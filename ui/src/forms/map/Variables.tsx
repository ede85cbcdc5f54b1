import { use } from "react";

import type { Column } from "../../parts/RowsTable";
import { at, keysOf, withValue } from "../../values";
import { FormContext, within } from "../context";
import { PairsField } from "../PairsField";
import { EXPRESSIONS } from "../shapes";
import { MapContext, takingColumns } from "./context";
import { withUsesRenamed, withVariable } from "./model";
import { Pane } from "./Pane";
import { Sources } from "./Sources";

/** `columns` are those of the input and the lookups. */
export function Variables({ columns }: { columns: Column[] }) {
  const { map, change, fault } = use(MapContext);
  const form = use(FormContext);
  const variables = at(map, "variables");
  const names = keysOf(variables);
  return (
    <Pane title="Variables">
      <section
        className="map-card map-variables"
        aria-label="Computed in turn"
        data-wrong={within(fault, "variables") && ""}
        {...takingColumns((source) => change(withVariable(map, source, form.scope)))}
      >
        {!names.length && <p className="map-hint">Compute a value once, for any output to use.</p>}
        <FormContext value={{ ...form, scope: { ...form.scope, columns } }}>
          <PairsField
            label="Variables"
            adding="Add variable"
            shape={EXPRESSIONS}
            isInTurn
            fault={within(fault, "variables")}
            value={variables}
            onChange={(value) => change(withValue(map, ["variables"], value))}
            onRenamed={(from, to) => change(withUsesRenamed(map, from, to))}
          />
        </FormContext>
        <Sources label="Variables to map" columns={names.map((name) => ({ name, type: "" }))} />
      </section>
    </Pane>
  );
}
