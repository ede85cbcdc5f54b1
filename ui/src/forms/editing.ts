/** CodeMirror, set up as a field of a form. Undo is the designer's, so it keeps no history. */

import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  type CompletionContext,
  completionKeymap,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { insertNewlineKeepIndent, standardKeymap } from "@codemirror/commands";
import { SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap, runScopeHandlers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { completions, type Names } from "./completion";
import { CLAUSES, KEYWORDS } from "./sqlNames";

const COMPLETING = "completing";

const SQL = SQLDialect.define({
  keywords: [...KEYWORDS, ...CLAUSES].join(" "),
  types: "",
  builtin: "",
  specialVar: "$",
});

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--violet)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.special(tags.string), color: "var(--text)" },
  { tag: tags.number, color: "var(--blue)" },
  { tag: tags.special(tags.name), color: "var(--warning)" },
  { tag: [tags.comment, tags.operator, tags.punctuation], color: "var(--muted)" },
]);

/** `format` is the schema's. In an expression, a new line takes Shift+Enter. */
export function editing(format: string | undefined, names: () => Names): Extension {
  const completing = [
    ...completionKeymap.filter(({ key }) => key !== "Escape"),
    { key: "Tab", run: acceptCompletion },
    { key: "Escape", run: closeCompletion },
  ];
  const enter = format === "expression" ? () => true : insertNewlineKeepIndent;
  return [
    EditorView.lineWrapping,
    keymap.of(completing.map((binding) => ({ ...binding, scope: COMPLETING }))),
    Prec.highest(EditorView.domEventHandlers({ keydown: complete })),
    keymap.of([{ key: "Enter", run: enter, shift: insertNewlineKeepIndent }, ...standardKeymap]),
    format === "expression" || format === "sql" ? sql(names) : [],
  ];
}

/** A key that acts on the completions goes no further. Any other is the form's too. */
function complete(event: KeyboardEvent, view: EditorView): boolean {
  const isUsed = runScopeHandlers(view, event, COMPLETING);
  if (isUsed) event.stopPropagation();
  return isUsed;
}

function sql(names: () => Names): Extension {
  function offer({ state, pos, explicit }: CompletionContext): CompletionResult | null {
    const found = completions(state.sliceDoc(0, pos), names(), explicit);
    if (!found) return null;
    // With `update` the list follows each key at once, so that a quick Tab still finds it open.
    const update: CompletionResult["update"] = (_last, _from, _to, context) => offer(context);
    return { from: pos - found.length, options: found.options, filter: false, update };
  }
  return [
    SQL.language,
    syntaxHighlighting(COLOURS),
    autocompletion({
      defaultKeymap: false,
      icons: false,
      interactionDelay: 0,
      activateOnTypingDelay: 0,
      optionClass: ({ type }) => `offers-${type}`,
      override: [offer],
    }),
    bracketMatching(),
  ];
}
