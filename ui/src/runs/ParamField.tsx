import { KeyRound, Undo2 } from "lucide-react";
import { useId } from "react";

import { Button } from "../parts/Button";
import type { Param } from "./choices";

const EXAMPLES: Record<string, string> = {
  list: "first, second",
  timestamp: "2024-12-31T23:59:00",
  connection: "A name or a URL",
};

interface Props {
  param: Param;
  /** Undefined leaves the parameter at its default. */
  given: string | undefined;
  onChange: (value: string | undefined) => void;
}

export function ParamField({ param, given, onChange }: Props) {
  const id = useId();
  return (
    <div className="param">
      <div className="row">
        <label htmlFor={id}>{param.name}</label>
        <small className="muted spacer">
          {param.type}
          {param.required && ", required"}
        </small>
        {given !== undefined && param.default !== null && (
          <Button icon={Undo2} label="Use the default" onClick={() => onChange(undefined)} />
        )}
      </div>
      {param.type === "secret" ? (
        <Secret id={id} param={param} />
      ) : (
        <Control id={id} param={param} given={given} onChange={onChange} />
      )}
      {param.description && (
        <small id={`${id}-about`} className="muted">
          {param.description}
        </small>
      )}
    </div>
  );
}

function Secret({ id, param }: { id: string; param: Param }) {
  return (
    <output id={id} className="param-secret row" data-tone={param.required ? "warning" : "muted"}>
      <KeyRound />
      <span>
        {param.required ? "Start rowmill ui with " : "From "}the environment variable{" "}
        <code>{param.name.toUpperCase()}</code>
      </span>
    </output>
  );
}

function Control({ id, param, given, onChange }: Props & { id: string }) {
  // A value is taken as it is typed, so a default with a part left out must not be edited.
  const isHint = /\$\{|\*\*\*/.test(param.default ?? "");
  const usual = isHint ? "" : (param.default ?? "");
  const value = given ?? usual;
  const common = {
    id,
    value,
    required: param.required,
    "aria-describedby": param.description ? `${id}-about` : undefined,
    onChange: ({ target }: { target: { value: string } }) =>
      onChange(target.value === usual ? undefined : target.value),
  };
  const choices = param.type === "boolean" ? ["true", "false"] : (param.choices ?? []);
  if (choices.length && param.type !== "connection") {
    return (
      <select {...common}>
        {[...new Set([...choices, usual, value])].map((each) => (
          <option key={each} value={each}>
            {each || (isHint ? param.default : "")}
          </option>
        ))}
      </select>
    );
  }
  const isDate = param.type === "date" && !isHint && /^(\d{4}-\d\d-\d\d)?$/.test(value);
  return (
    <>
      <input
        {...common}
        type={isDate ? "date" : "text"}
        max={isDate ? "9999-12-31" : undefined}
        placeholder={isHint ? (param.default ?? "") : EXAMPLES[param.type ?? ""]}
        list={choices.length ? `${id}-choices` : undefined}
        autoComplete="off"
        spellCheck={false}
      />
      <datalist id={`${id}-choices`}>
        {choices.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </>
  );
}
