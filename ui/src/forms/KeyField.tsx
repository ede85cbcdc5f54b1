import { useEffect, useRef } from "react";

import type { Scalar } from "../values";
import { useDraft } from "./draft";
import { isScalar, shown, typed } from "./scalars";
import { type ScalarShape, TEXT } from "./shapes";
import { TextField } from "./TextField";

interface Props {
  shape?: ScalarShape;
  label: string;
  placeholder?: string;
  name: Scalar | undefined;
  /** The other keys of its mapping. */
  taken: string[];
  /** As it is typed. */
  onChange?: (name: Scalar | undefined) => void;
  /** Once, when the user is done with it. */
  onRenamed?: (from: string, to: string) => void;
}

/** A key of a mapping. One that is empty or taken is refused, and falls back when it is left. */
export function KeyField({ shape = TEXT, label, name, taken, onChange, ...props }: Props) {
  const textOf = (key?: Scalar) => (key === null ? "null" : shown(key, shape.format));
  const [text, edit, first] = useDraft(
    name,
    (key) => textOf(key as Scalar),
    (key) => onChange?.(isScalar(key) ? key : undefined),
  );
  /** What it was before the user began to type. */
  const start = useRef(name);
  useEffect(() => void (start.current = first as Props["name"]), [first]);
  const isRefused = (key: string) => !key || taken.includes(key);
  const isEdited = text !== textOf(name);

  function finish() {
    const from = onChange ? start.current : name;
    if (isEdited && isRefused(text)) return edit(textOf(from), from);
    start.current = isEdited ? text : name;
    if (from !== undefined && textOf(from) !== text) props.onRenamed?.(textOf(from), text);
  }
  return (
    <div
      className="key-field"
      onFocus={() => (start.current = name)}
      onBlur={finish}
      onKeyDown={({ key, ctrlKey, metaKey }) =>
        (key === "Enter" || (key === "s" && (ctrlKey || metaKey))) && finish()
      }
    >
      <TextField
        shape={shape}
        label={label}
        placeholder={name === "" ? "empty text" : props.placeholder}
        isWrong={isEdited && isRefused(text)}
        text={text}
        onText={(next) => edit(next, isRefused(next) ? name : typed(next, shape, first))}
      />
      {isEdited && taken.includes(text) && (
        <p className="complaint" role="status">
          That name is taken.
        </p>
      )}
    </div>
  );
}
