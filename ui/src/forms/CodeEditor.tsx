import { Annotation, Compartment, EditorState } from "@codemirror/state";
import { EditorView, placeholder as placeholderOf } from "@codemirror/view";
import { use, useEffectEvent, useLayoutEffect, useRef } from "react";

import { FormContext } from "./context";
import { editing } from "./editing";
import { columnsFor } from "./suggestions";
import type { TextProps } from "./TextField";

const FROM_OUTSIDE = Annotation.define<true>();
const SETTINGS = new Compartment();

/** An expression, a query or a script. It is as high as its text. */
export function CodeEditor(props: TextProps) {
  const { text, label, describedBy, isWrong, placeholder = "" } = props;
  const { format } = props.shape;
  const form = use(FormContext);
  const { readOnly = false } = form;
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);

  const onText = useEffectEvent(props.onText);
  const names = useEffectEvent(() => ({
    columns: columnsFor(props.shape, form),
    params: form.scope.params,
    functions: (format === "expression" && form.catalogue?.functions) || [],
  }));

  useLayoutEffect(() => {
    const tell = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      const isTyped = !transactions.some((each) => each.annotation(FROM_OUTSIDE));
      if (docChanged && isTyped) onText(state.doc.toString());
    });
    const extensions = [editing(format, () => names()), tell, SETTINGS.of([])];
    const made = new EditorView({ parent: frame.current ?? undefined, extensions });
    view.current = made;
    return () => made.destroy();
  }, [format]);

  useLayoutEffect(() => {
    const attributes = {
      "aria-label": label,
      "aria-describedby": describedBy ?? "",
      "aria-invalid": String(!!isWrong),
      "aria-multiline": String(format !== "expression"),
    };
    const effects = SETTINGS.reconfigure([
      EditorView.contentAttributes.of(attributes),
      EditorState.readOnly.of(readOnly),
      placeholder ? placeholderOf(placeholder) : [],
    ]);
    view.current?.dispatch({ effects });
  }, [format, label, describedBy, isWrong, placeholder, readOnly]);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    view.current?.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      selection: { anchor: view.current.state.toText(text).length },
      annotations: FROM_OUTSIDE.of(true),
    });
  }, [format, text]);

  return (
    <div
      ref={frame}
      className={`field code-field ${format}-field`}
      aria-invalid={isWrong}
      data-expression={format === "expression" ? text : undefined}
    />
  );
}
