import { Braces, Ellipsis } from "lucide-react";
import { use, useState } from "react";

import { Button } from "../parts/Button";
import { EMPTY, isMapping } from "../values";
import { type FieldProps, FormContext } from "./context";
import { isSame } from "./draft";
import { GridField } from "./GridField";
import { Group } from "./Group";
import { ListField } from "./ListField";
import { PairsField } from "./PairsField";
import { ScalarField } from "./ScalarField";
import { converted, fits, nameOf, type Shape } from "./shapes";
import { YamlField } from "./YamlField";

type Props = FieldProps & { shapes: Shape[] };

/** Which shape a value is shown in. With none it is shown as YAML, which can hold anything. */
export function useShape({ shapes, value, onChange }: Omit<Props, "label">) {
  const [chosen, setChosen] = useState<Shape["kind"] | "yaml">();
  const fitting = shapes.filter((each) => fits(each, value));
  const shape =
    chosen === "yaml" ? undefined : (fitting.find(({ kind }) => kind === chosen) ?? fitting[0]);
  // It lasts, so that a field is not swapped for another while it is emptied or typed in.
  if ((shape?.kind ?? "yaml") !== chosen) setChosen(shape?.kind ?? "yaml");

  function choose(next?: Shape) {
    setChosen(next?.kind ?? "yaml");
    const changed = next ? converted(value, next, shape) : value;
    if (!isSame(changed, value)) onChange(changed);
  }
  return { shapes, shape, fitting, choose };
}

export function ShapedField(props: FieldProps & { shape?: Shape; isInTurn?: boolean }) {
  const { shape, value, onChange } = props;
  switch (shape?.kind) {
    case "scalar":
      return <ScalarField {...props} shape={shape} />;
    case "list":
      return <ListField {...props} shape={shape} />;
    case "pairs":
      return <PairsField {...props} shape={shape} />;
    case "grid":
      return <GridField {...props} />;
    case "group":
      return (
        <div className="nested" role="group" aria-label={props.label}>
          <Group
            schema={shape.schema}
            fault={props.fault}
            value={isMapping(value) ? value : EMPTY}
            onChange={(next) => onChange(next.pairs.length ? next : undefined)}
          />
        </div>
      );
    default:
      return <YamlField {...props} />;
  }
}

/** An item of a list or a mapping. If it has two shapes, a button changes between them. */
export function Field(props: Props) {
  const { readOnly } = use(FormContext);
  const { shapes, shape, choose } = useShape(props);
  const [simple, other] = shapes;
  return (
    <>
      <ShapedField {...props} shape={shape} />
      {shape && other && !readOnly && (
        <Button
          className="small other-shape"
          icon={Ellipsis}
          label={nameOf(other)}
          aria-pressed={shape === other}
          onClick={() => choose(shape === other ? simple : other)}
        />
      )}
    </>
  );
}

/** Lets the user choose an option's shape, or YAML. */
export function ShapeChoice(props: ReturnType<typeof useShape> & { describedBy: string }) {
  const { shapes, shape, fitting, choose, describedBy } = props;
  if (use(FormContext).readOnly || !shapes.length) return null;
  return (
    <span className="shape-tools">
      <Button
        className="small as-yaml"
        icon={Braces}
        label="Edit as YAML"
        aria-describedby={describedBy}
        aria-pressed={!shape}
        disabled={!fitting.length}
        onClick={() => choose(shape ? undefined : fitting[0])}
      />
      {shape && shapes.length > 1 && (
        <select
          className="shape-choice"
          aria-label="Written as"
          aria-describedby={describedBy}
          value={shape.kind}
          onChange={({ target }) => choose(shapes.find(({ kind }) => kind === target.value))}
        >
          {shapes.map((each) => (
            <option key={each.kind} value={each.kind}>
              {nameOf(each)}
            </option>
          ))}
        </select>
      )}
    </span>
  );
}
