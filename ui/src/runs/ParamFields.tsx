import "./runs.css";

import { useId } from "react";

import { useProject } from "../project";
import { type Choices, fitted, type Param, useChoices } from "./choices";
import { ParamField } from "./ParamField";

/** Fields for the file's choices: its parameters, and the environment. */
export function ParamFields({ file, params }: { file: string; params: Param[] }) {
  const [choices, choose] = useChoices(file);
  return <ChoiceFields params={params} choices={choices} onChange={choose} />;
}

interface Props {
  params: Param[];
  choices: Choices;
  onChange: (choices: Choices) => void;
}

export function ChoiceFields({ params, choices, onChange }: Props) {
  const environments = useProject().data?.environments ?? [];
  const id = useId();
  const given = new Map(Object.entries(fitted(choices, params).params));

  function give(name: string, value: string | undefined) {
    const next = new Map(given);
    if (value === undefined) next.delete(name);
    else next.set(name, value);
    onChange({ env: choices.env, params: Object.fromEntries(next) });
  }

  return (
    <div className="stack">
      {environments.length > 0 && (
        <div className="param">
          <label htmlFor={id}>Environment</label>
          <select
            id={id}
            value={choices.env ?? ""}
            onChange={({ target }) => onChange({ ...choices, env: target.value || null })}
          >
            <option value="">None</option>
            {environments.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </div>
      )}
      {params.map((param) => (
        <ParamField
          key={param.name}
          param={param}
          given={given.get(param.name)}
          onChange={(value) => give(param.name, value)}
        />
      ))}
    </div>
  );
}
