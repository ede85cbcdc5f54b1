import { ChevronRight } from "lucide-react";
import { use, useState } from "react";

import type { Schema } from "../catalogue";
import { at, keysOf, type Mapping, type Path, withValue } from "../values";
import { FormContext, within } from "./context";
import { Option } from "./Option";

interface Props {
  schema: Schema;
  value: Mapping;
  onChange: (value: Mapping) => void;
  fault?: Path;
  without?: string[];
}

const UNKNOWN: Schema = { description: "There is no such option. Empty it to remove it." };

/** The options of an object: the required, the set and the usual ones, and the rest on request. */
export function Group({ schema, value, onChange, fault, without = [] }: Props) {
  const form = use(FormContext);
  const { properties = {}, required = [] } = schema;
  const strays = schema.additionalProperties === true ? [] : keysOf(value);
  const all = [...new Set([...Object.keys(properties), ...strays])].filter(
    (name) => !without.includes(name),
  );
  const set = all.filter((name) => at(value, name) !== undefined || within(fault, name));

  // An option keeps its place once it is shown, so that none moves while it is edited.
  const [first, setFirst] = useState(() => [
    ...new Set([...required, ...set, ...(schema["x-usual"] ?? all)]),
  ]);
  const [isOpen, setOpen] = useState(false);
  const hidden = set.filter((name) => !first.includes(name));
  if (hidden.length && !isOpen) setFirst([...first, ...hidden]);
  const more = form.readOnly ? [] : all.filter((name) => !first.includes(name));

  const option = (name: string) => (
    <Option
      key={name}
      name={name}
      schema={properties[name] ?? UNKNOWN}
      isRequired={required.includes(name)}
      fault={within(fault, name)}
      value={at(value, name)}
      onChange={(next) => onChange(withValue(value, [name], next))}
    />
  );
  return (
    <FormContext value={{ ...form, beside: value }}>
      {(form.readOnly ? set : first.filter((name) => all.includes(name))).map(option)}
      {more.length > 0 && (
        <button
          type="button"
          className="more-options"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight /> More options <small>{more.length}</small>
        </button>
      )}
      {isOpen && more.map(option)}
    </FormContext>
  );
}
