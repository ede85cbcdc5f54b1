import type { Schema } from "../catalogue";
import { type Mapping, yamlOf } from "../values";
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

export function OptionsForm({ value }: Props) {
  return <code>{yamlOf(value)}</code>;
}
