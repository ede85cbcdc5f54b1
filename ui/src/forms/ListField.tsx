import { ListPlus } from "lucide-react";
import { use } from "react";

import { Button } from "../parts/Button";
import type { Value } from "../values";
import { type FieldProps, FormContext, within } from "./context";
import { useDraft } from "./draft";
import { Field } from "./Field";
import { type Line, Lines, nextId } from "./Lines";
import { isScalar, shown } from "./scalars";
import type { ListShape } from "./shapes";
import { columnsFor } from "./suggestions";

interface Item extends Line {
  value?: Value;
}

function itemsOf(value: Value | undefined): Item[] {
  const values = Array.isArray(value) ? value : [value ?? undefined];
  return values.map((each, id) => ({ id, value: each }));
}

/** One item stays without brackets, if it was so and may be. */
export function listOf(items: Item[], isBare: boolean): Value | undefined {
  const values = items.flatMap(({ value }) => (value === undefined ? [] : [value]));
  if (!values.length) return undefined;
  return values.length === 1 && isBare && isScalar(values[0]) ? values[0] : values;
}

export function ListField({
  shape,
  label,
  value,
  fault,
  ...props
}: FieldProps & { shape: ListShape }) {
  const form = use(FormContext);
  const [items, edit, first] = useDraft(value, itemsOf, props.onChange);
  const change = (next: Item[]) =>
    edit(next, listOf(next, shape.takesOne && !Array.isArray(first)));

  const [item] = shape.item;
  const columns = item?.kind === "scalar" && item.format === "column" ? columnsFor(item, form) : [];
  const filled = items.filter((each) => each.value !== undefined);
  const listed = new Set(filled.map((each) => shown(each.value).toLowerCase()));
  const others = columns.filter(({ name }) => !listed.has(name.toLowerCase()));
  const addAll = () =>
    change([...filled, ...others.map(({ name }, n) => ({ id: nextId(items) + n, value: name }))]);

  return (
    <Lines
      label={label}
      lines={items}
      isBlank={items.length === 1 && !filled.length}
      onChange={change}
      blank={(id): Item => ({ id })}
      actions={
        others.length > 1 && (
          <Button className="small" look="quiet" icon={ListPlus} onClick={addAll}>
            Add all
          </Button>
        )
      }
    >
      {(each, index) => (
        <Field
          shapes={shape.item}
          label={index ? `${label} ${index + 1}` : label}
          describedBy={index ? undefined : props.describedBy}
          fallback={value === null ? "null" : items.length === 1 ? props.fallback : undefined}
          fault={Array.isArray(value) ? within(fault, filled.indexOf(each)) : fault}
          value={each.value}
          onChange={(next) => change(items.with(index, { ...each, value: next }))}
        />
      )}
    </Lines>
  );
}
