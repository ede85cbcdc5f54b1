import { createContext } from "react";

import type { Catalogue } from "../catalogue";
import { EMPTY, type Mapping, type Path, type Value } from "../values";
import type { Scope } from "./scope";

/** What every field of a form shares. */
export interface Form {
  scope: Scope;
  /** The options of the group that the field is in, one of which may name a stream. */
  beside: Mapping;
  catalogue?: Catalogue;
  readOnly?: boolean;
  /** Descriptions are only tooltips, where they would be repeated or take too much room. */
  isBrief?: boolean;
}

export const FormContext = createContext<Form>({
  scope: { columns: [], streams: new Map(), params: [] },
  beside: EMPTY,
});

export interface FieldProps {
  label: string;
  value: Value | undefined;
  /** With no value, the option or the item is removed. */
  onChange: (value: Value | undefined) => void;
  /** From here, the way to what the check found wrong. */
  fault?: Path;
  /** The schema's default. */
  fallback?: unknown;
  describedBy?: string;
}

/** The fault, if it is in this item. */
export function within(fault: Path | undefined, key: string | number): Path | undefined {
  return fault?.length && String(fault[0]) === String(key) ? fault.slice(1) : undefined;
}
