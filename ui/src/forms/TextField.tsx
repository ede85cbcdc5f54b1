import { use } from "react";

import { CodeEditor } from "./CodeEditor";
import { Combobox } from "./Combobox";
import { FormContext } from "./context";
import { isMultiline } from "./scalars";
import type { ScalarShape } from "./shapes";
import { useSuggestions } from "./suggestions";

export interface TextProps {
  shape: ScalarShape;
  label: string;
  text: string;
  onText: (text: string) => void;
  placeholder?: string;
  isWrong?: boolean;
  describedBy?: string;
}

/** The control for text of a certain meaning. */
export function TextField(props: TextProps) {
  const { format } = props.shape;
  if (format === "multiline") return <TextArea {...props} />;
  return isMultiline(format) ? <CodeEditor {...props} /> : <Line {...props} />;
}

function Line(props: TextProps) {
  return <Combobox {...props} suggestions={useSuggestions(props.shape)} />;
}

export function TextArea(props: Omit<TextProps, "shape"> & { className?: string }) {
  return (
    <textarea
      className={`growing ${props.className ?? ""}`}
      aria-label={props.label}
      aria-describedby={props.describedBy}
      aria-invalid={props.isWrong}
      placeholder={props.placeholder}
      readOnly={use(FormContext).readOnly}
      spellCheck={false}
      rows={Math.min(props.text.split("\n").length, 16)}
      value={props.text}
      onChange={(event) => props.onText(event.target.value)}
    />
  );
}
