import "./forms.css";

import { type Schema, useCatalogue } from "../catalogue";
import type { Mapping } from "../values";
import { FormContext } from "./context";
import { faultOf } from "./faults";
import { Group } from "./Group";
import type { Problem, Scope } from "./scope";

interface Props {
  schema: Schema;
  value: Mapping;
  onChange: (value: Mapping) => void;
  scope: Scope;
  /** Marks the option at its path. The designer shows the message above the form. */
  problem?: Problem;
  /** Options to leave out, because something else edits them. */
  without?: string[];
  /** Only the options that are set are shown, and none can be changed. */
  readOnly?: boolean;
}

/** A form for any object's schema. Give it a `key`, so that it starts anew for another step. */
export function OptionsForm({ scope, problem, readOnly, ...group }: Props) {
  const catalogue = useCatalogue().data;
  if (!catalogue) return null;
  return (
    <FormContext value={{ scope, catalogue, readOnly, beside: group.value }}>
      <div className="options">
        <Group {...group} fault={faultOf(problem, group.value)} />
      </div>
    </FormContext>
  );
}
