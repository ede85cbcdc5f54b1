import type { FieldProps } from "./context";
import { useDraft } from "./draft";
import { hint } from "./scalars";
import { TextArea } from "./TextField";
import { parsed, written, YamlFault } from "./yamlText";

interface Draft {
  text: string;
  complaint?: string;
}

/** Any value. While its text is not YAML, the value stays as it last was. */
export function YamlField({ label, value, onChange, fault, fallback, describedBy }: FieldProps) {
  const [draft, edit] = useDraft<Draft>(value, (given) => ({ text: written(given) }), onChange);
  function onText(text: string) {
    try {
      edit({ text }, parsed(text));
    } catch (error) {
      if (!(error instanceof YamlFault)) throw error;
      edit({ text, complaint: error.message }, value);
    }
  }
  return (
    <div className="yaml-field">
      <TextArea
        className="mono"
        label={label}
        describedBy={describedBy}
        isWrong={!!(fault ?? draft.complaint)}
        placeholder={hint(undefined, fallback) || "YAML"}
        text={draft.text}
        onText={onText}
      />
      {draft.complaint && (
        <p className="complaint" role="status">
          Not taken yet. {draft.complaint}.
        </p>
      )}
    </div>
  );
}
