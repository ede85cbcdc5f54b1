import { MapEditor } from "../forms/MapEditor";
import type { Scope } from "../forms/scope";
import { at, keysOf } from "../values";
import { type Entry, withEntry } from "./draft";
import type { Editor } from "./editor";
import { withPortRenamed } from "./edits";
import type { Findings } from "./findings";
import { INPUT, MAIN } from "./links";

interface Props {
  editor: Editor;
  entry: Entry;
  findings: Findings;
  scope: Scope;
  onClose: () => void;
}

/** The Map editor on one step. Links follow an output that gets a new name, or stops being first. */
export function MapDialog({ editor, entry, findings, scope, onClose }: Props) {
  const input = at(entry.settings, INPUT);
  return (
    <MapEditor
      name={entry.name}
      input={typeof input === "string" ? input : null}
      value={entry.options}
      scope={scope}
      problem={findings.problems.get(entry.name)}
      readOnly={!editor.isEditable}
      onClose={onClose}
      onChange={(options, renamed) =>
        editor.edit((now) => {
          const changed = withEntry(now, entry.id, (each) => ({ ...each, options }));
          const [first] = keysOf(at(entry.options, "outputs"));
          const isDemoted = first !== undefined && keysOf(at(options, "outputs"))[0] !== first;
          const moved = renamed ?? (isDemoted && ([MAIN, first] as [string, string]));
          return moved ? withPortRenamed(changed, entry, moved, editor.kinds) : changed;
        }, `${entry.id} options`)
      }
    />
  );
}
