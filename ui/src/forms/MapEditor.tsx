import "./forms.css";
import "./map/map.css";

import { useEffect, useRef, useState } from "react";

import { type Catalogue, useCatalogue } from "../catalogue";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { at, EMPTY, keysOf, type Mapping } from "../values";
import { counted } from "../wording";
import { FormContext } from "./context";
import { isSame } from "./draft";
import { faultOf } from "./faults";
import { type Editing, MapContext } from "./map/context";
import { Inputs } from "./map/Inputs";
import { isEditable, lookupColumns, withMapped } from "./map/model";
import { Outputs } from "./map/Outputs";
import { Variables } from "./map/Variables";
import { Wires } from "./map/Wires";
import { OptionsForm } from "./OptionsForm";
import type { Problem, Scope } from "./scope";

interface Props {
  /** The step's name, and the stream that it reads. */
  name: string;
  input: string | null;
  value: Mapping;
  /** `renamed` tells of an output's new name, so that the links from it can follow. */
  onChange: (value: Mapping, renamed?: [from: string, to: string]) => void;
  scope: Scope;
  problem?: Problem;
  readOnly?: boolean;
  onClose: () => void;
}

/** Inputs, variables and outputs side by side. A map of another shape gets the plain form. */
export function MapEditor(props: Props) {
  const { name, value, problem, readOnly, onClose } = props;
  const catalogue = useCatalogue().data;
  const schema = catalogue?.steps.find(({ kind }) => kind === "map")?.schema;
  if (!catalogue || !schema) return null;
  const footer = (
    <>
      <div className="spacer">
        {problem ? (
          <Notice tone={problem.kind === "later" ? "blue" : "bad"}>{problem.message}</Notice>
        ) : (
          !readOnly && (
            <p className="map-hint">
              Drag a column to an output or into an expression, or press <kbd>Enter</kbd> on it.
              Drop it on a lookup’s column to make a key.
            </p>
          )
        )}
      </div>
      <Button look="primary" onClick={onClose}>
        Done
      </Button>
    </>
  );
  return (
    <Dialog title={name} size="full" actions={footer} onClose={onClose}>
      {isEditable(value) ? (
        <Board {...props} catalogue={catalogue} />
      ) : (
        <OptionsForm
          schema={schema}
          value={value}
          onChange={props.onChange}
          scope={props.scope}
          problem={problem}
          readOnly={readOnly}
        />
      )}
    </Dialog>
  );
}

function Board(props: Props & { catalogue: Catalogue }) {
  const { value: map, scope, catalogue, readOnly } = props;
  const board = useRef<HTMLDivElement>(null);
  const [chosen, setTarget] = useState<string>();
  const [said, say] = useState("");
  useEffect(() => board.current?.querySelector<HTMLElement>("[data-source]")?.focus(), []);

  const outputs = keysOf(at(map, "outputs"));
  const target = outputs.find((name) => name === chosen) ?? outputs[0];
  const looked = keysOf(at(map, "lookups")).flatMap((name) => lookupColumns(map, name, scope));
  const columns = [...scope.columns, ...looked];
  const editing: Editing = {
    map,
    target,
    setTarget,
    fault: faultOf(props.problem, map),
    schemas: { lookups: catalogue.$defs.MapLookup ?? {}, outputs: catalogue.$defs.MapOutput ?? {} },
    change(changed, renamed) {
      if (!readOnly && !isSame(changed, map)) props.onChange(changed, renamed);
    },
    mapColumns(sources, output = target ?? "out") {
      editing.change(withMapped(map, output, sources));
      setTarget(output);
      say(`${output} has ${sources.length > 1 ? counted(sources.length, "column") : sources[0]}`);
    },
  };
  return (
    <FormContext value={{ scope, catalogue, readOnly, isBrief: true, beside: EMPTY }}>
      <MapContext value={editing}>
        <div ref={board} className="map">
          <Wires />
          <Inputs input={props.input} />
          <Variables columns={columns} />
          <Outputs columns={columns} />
        </div>
        <p className="unseen" role="status">
          {said}
        </p>
      </MapContext>
    </FormContext>
  );
}
