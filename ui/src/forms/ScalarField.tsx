import { use } from "react";

import { type FieldProps, FormContext } from "./context";
import { isSame, useDraft } from "./draft";
import { hint, scalarOf, shown, typed } from "./scalars";
import type { ScalarShape } from "./shapes";
import { TextField } from "./TextField";

type Props = FieldProps & { shape: ScalarShape };

/** A switch, a choice or a text. A value that is none of the choices, as `${name}`, is text. */
export function ScalarField(props: Props) {
  const { shape, value, fallback } = props;
  const [text, edit, first] = useDraft(value, (v) => shown(v, shape.format), props.onChange);
  const isAmong = first === undefined || shape.choices.some((each) => isSame(each, first));
  if (!shape.types.length && isAmong) {
    const onChange: Props["onChange"] = (chosen) => edit(shown(chosen), chosen);
    const isSwitch = shape.choices.length === 2 && typeof fallback === "boolean";
    const Control = isSwitch ? Switch : Choice;
    return <Control {...props} onChange={onChange} />;
  }
  return (
    <TextField
      shape={shape}
      label={props.label}
      describedBy={props.describedBy}
      isWrong={!!props.fault}
      placeholder={hint(value, fallback)}
      text={text}
      onText={(next) => edit(next, typed(next, shape, first))}
    />
  );
}

function Switch({ label, value, onChange, fallback, fault, describedBy }: Props) {
  return (
    <input
      type="checkbox"
      role="switch"
      className="switch"
      aria-label={label}
      aria-describedby={describedBy}
      aria-invalid={!!fault}
      disabled={use(FormContext).readOnly}
      checked={(value ?? fallback) === true}
      onChange={({ target }) => onChange(target.checked === fallback ? undefined : target.checked)}
    />
  );
}

function Choice({ shape, label, value, onChange, fallback, fault, describedBy }: Props) {
  const usual = scalarOf(fallback ?? null);
  const current = value ?? usual;
  return (
    <select
      className={value === undefined ? "unset" : undefined}
      aria-label={label}
      aria-describedby={describedBy}
      aria-invalid={!!fault}
      disabled={use(FormContext).readOnly}
      value={shown(current)}
      onChange={({ target }) => {
        const chosen = shape.choices.find((each) => shown(each) === target.value);
        onChange(isSame(chosen, usual) ? undefined : chosen);
      }}
    >
      {usual === null && <option value="">Not set</option>}
      {shape.choices.map((each) => (
        <option key={shown(each)} value={shown(each)}>
          {shown(each) + (isSame(each, usual) ? " (default)" : "")}
        </option>
      ))}
    </select>
  );
}
