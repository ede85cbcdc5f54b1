import { type ReactNode, useId, useState } from "react";

import type { Options } from "./draft";

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    <label className="data-field">
      {label}
      {children}
    </label>
  );
}

export function Tick(props: { label: string; isOn: boolean; onChange: (isOn: boolean) => void }) {
  return (
    <label className="row">
      <input
        type="checkbox"
        checked={props.isOn}
        onChange={({ target }) => props.onChange(target.checked)}
      />
      {props.label}
    </label>
  );
}

/** It keeps the text as it is typed, so that a comma does not vanish before the next word. */
export function Nulls(props: { words: Options["nulls"]; onChange: (words: string[]) => void }) {
  const [typed, setTyped] = useState<string>();
  return (
    <Field label="Words for null">
      <input
        value={typed ?? [props.words ?? []].flat().join(", ")}
        placeholder="Such as NA, -"
        spellCheck={false}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          props.onChange(target.value.split(",").flatMap((word) => word.trim() || []));
        }}
      />
    </Field>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  choices: Record<string, string>;
  /** Whether a value that is not among the choices may be typed. */
  hasOthers?: boolean;
  onChange: (value: string) => void;
}

export function Choice({ label, value, choices, hasOthers, onChange }: ChoiceProps) {
  const other = useId();
  const [typed, setTyped] = useState<string>();
  const isKnown = Object.hasOwn(choices, value);
  const isOther = typed !== undefined || (hasOthers && !isKnown && value !== "");
  return (
    <div className="data-field">
      <label htmlFor={`${other}-list`}>{label}</label>
      <div className="row">
        <select
          id={`${other}-list`}
          value={isOther ? other : value}
          onChange={({ target }) => {
            setTyped(target.value === other ? "" : undefined);
            if (target.value !== other) onChange(target.value);
          }}
        >
          {!isKnown && !isOther && <option>{value}</option>}
          {Object.entries(choices).map(([each, name]) => (
            <option key={each} value={each}>
              {name}
            </option>
          ))}
          {hasOthers && <option value={other}>Other</option>}
        </select>
        {isOther && (
          <input
            aria-label={`Other ${label.toLowerCase()}`}
            value={typed ?? value}
            spellCheck={false}
            onChange={({ target }) => {
              setTyped(target.value);
              onChange(target.value);
            }}
          />
        )}
      </div>
    </div>
  );
}
