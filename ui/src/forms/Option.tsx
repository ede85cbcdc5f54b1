import { X } from "lucide-react";
import { use, useId, useMemo } from "react";

import type { Schema } from "../catalogue";
import { Button } from "../parts/Button";
import { type FieldProps, FormContext } from "./context";
import { isSame } from "./draft";
import { ShapeChoice, ShapedField, useShape } from "./Field";
import { shapesOf } from "./shapes";

interface Props extends Omit<FieldProps, "label"> {
  name: string;
  schema: Schema;
  isRequired?: boolean;
}

const SHORT = /\b(url|sql|html|ca|cc|bcc|mb)\b/g;

export function labelOf(name: string): string {
  const words = name.replaceAll("_", " ").replace(SHORT, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** One option, with its name and what it is for. */
export function Option({ name, schema, isRequired, ...props }: Props) {
  const { catalogue, readOnly, isBrief } = use(FormContext);
  const shapes = useMemo(() => shapesOf(schema, catalogue?.$defs ?? {}), [schema, catalogue]);
  const choice = useShape({ ...props, shapes });
  const [id, label] = [useId(), labelOf(name)];
  /** No field can be emptied of these. */
  const looksEmpty = [null, "", [], { pairs: [] }].some((each) => isSame(each, props.value));
  return (
    <div className="option" data-option={name} data-wrong={props.fault && ""}>
      <span
        id={id}
        className="option-name"
        title={isBrief ? schema.description?.replaceAll("`", "") : undefined}
      >
        {label}
        {isRequired && props.value === undefined && <small> required</small>}
      </span>
      <div className="option-field">
        <ShapedField
          {...props}
          shape={choice.shape}
          label={label}
          describedBy={`${id}-about`}
          fallback={schema.default}
          isInTurn={name === "columns" || name === "variables"}
        />
      </div>
      <span className="option-tools">
        {looksEmpty && !readOnly && (
          <Button
            className="small"
            icon={X}
            label="Unset"
            aria-describedby={id}
            onClick={() => props.onChange(undefined)}
          />
        )}
        <ShapeChoice {...choice} describedBy={id} />
      </span>
      <p id={`${id}-about`} className="option-about" hidden={isBrief}>
        <Marked text={schema.description ?? ""} />
      </p>
    </div>
  );
}

/** Text in which backticks mark code. */
export function Marked({ text }: { text: string }) {
  return text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
