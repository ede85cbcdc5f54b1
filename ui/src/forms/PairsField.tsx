import { use } from "react";

import type { Column } from "../parts/RowsTable";
import { EMPTY, isMapping, type Mapping, type Scalar, textOf, type Value } from "../values";
import { type FieldProps, FormContext, within } from "./context";
import { useDraft } from "./draft";
import { Field } from "./Field";
import { KeyField } from "./KeyField";
import { type Line, Lines } from "./Lines";
import type { PairsShape, Shape } from "./shapes";

interface Pair extends Line {
  key?: Scalar;
  value?: Value;
}

interface Props extends FieldProps {
  shape: PairsShape;
  /** Whether each is a new column, which the expressions after it may use. */
  isInTurn?: boolean;
  adding?: string;
  onRenamed?: (from: string, to: string) => void;
}

function pairsOf(value: Value | undefined): Pair[] {
  return isMapping(value) ? value.pairs.map(([key, item], id) => ({ id, key, value: item })) : [];
}

/** A line with no name is left out, and so is one with no value unless it can do without. */
export function mappingOf(lines: Pair[], [item]: Shape[]): Mapping | undefined {
  const takesNull = !item || (item.kind === "scalar" && item.format === "expression");
  const blank = takesNull ? null : item.kind === "group" ? EMPTY : undefined;
  const pairs = lines.flatMap(({ key, value = blank }): Mapping["pairs"] =>
    key === undefined || value === undefined ? [] : [[key, value]],
  );
  return pairs.length ? { pairs } : undefined;
}

/** A mapping whose keys are the user's, in order. */
export function PairsField({ shape, label, fault, ...props }: Props) {
  const form = use(FormContext);
  const [lines, edit] = useDraft(props.value, pairsOf, props.onChange);
  const change = (next: Pair[]) => edit(next, mappingOf(next, shape.item));
  const keys = lines.map(({ key }) => (key === undefined ? "" : textOf(key)));
  const [item] = shape.item;
  const format = item?.kind === "scalar" ? item.format : undefined;

  function formAt(index: number) {
    if (!props.isInTurn || format !== "expression") return { ...form, isBrief: true };
    const isNew = (name: string) => name && !form.scope.columns.some((c) => c.name === name);
    const earlier = keys
      .slice(0, index)
      .filter(isNew)
      .map((name): Column => ({ name, type: "" }));
    return { ...form, scope: { ...form.scope, columns: [...form.scope.columns, ...earlier] } };
  }

  return (
    <Lines
      label={label}
      lines={lines}
      onChange={change}
      blank={(id): Pair => ({ id })}
      adding={props.adding}
    >
      {(line, index) => (
        <div className={`key-value ${format ?? "any"}-pair`}>
          <KeyField
            shape={shape.key}
            label={`${label}: name ${index + 1}`}
            placeholder={shape.key.format ?? "name"}
            name={line.key}
            taken={keys.toSpliced(index, 1).filter(Boolean)}
            onChange={(key) => change(lines.with(index, { ...line, key }))}
            onRenamed={props.onRenamed}
          />
          <FormContext value={formAt(index)}>
            <Field
              shapes={shape.item}
              label={`${label}: value ${index + 1}`}
              fallback={format === "expression" && line.key !== undefined ? "null" : format}
              fault={within(fault, keys[index] ?? "")}
              value={line.value}
              onChange={(value) => change(lines.with(index, { ...line, value }))}
            />
          </FormContext>
        </div>
      )}
    </Lines>
  );
}
