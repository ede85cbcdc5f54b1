import { Trash2 } from "lucide-react";

import { OptionsForm } from "../forms/OptionsForm";
import type { Scope } from "../forms/scope";
import { Button } from "../parts/Button";
import { useProject } from "../project";
import { ParamFields } from "../runs/ParamFields";
import { at } from "../values";
import { counted } from "../wording";
import type { Editor } from "./editor";
import type { Findings } from "./findings";
import { ProblemFooter } from "./ProblemFooter";

interface Props {
  path: string;
  isTop: boolean;
  editor: Editor;
  findings: Findings;
  scope: Scope;
}

/** In the inspector's place while no single entry is selected. */
export function Overview({ path, isTop, editor, findings, scope }: Props) {
  const { sheet, kinds, link, chosen, isEditable } = editor;
  const description = at(sheet.settings, "description");
  const problem = findings.problems.get("");
  const hasValues = !!useProject().data?.environments.length || findings.params.length > 0;
  if (link || chosen.length > 1) {
    return (
      <>
        <header className="row">
          <h2 className="spacer">
            {link ? "Link" : counted(chosen.length, sheet.level === "flow" ? "step" : "task")}
          </h2>
          {isEditable && <Button icon={Trash2} label="Delete" onClick={() => editor.remove()} />}
        </header>
        <p className="muted">
          {link
            ? `From ${link.source.name} to ${link.target.name}.`
            : chosen.map((each) => each.name).join(", ")}
        </p>
        {link && isEditable && <p className="muted">What you add now goes between the two.</p>}
      </>
    );
  }
  return (
    <>
      <header className="row">
        <h2>This {sheet.level}</h2>
      </header>
      {typeof description === "string" && <p className="muted">{description}</p>}
      {hasValues && (
        <section className="stack" aria-label="Values to try" data-own-undo>
          <h3>Values to try</h3>
          <ParamFields file={path} params={findings.params} />
        </section>
      )}
      {isTop && (
        <details>
          <summary>
            <h3>Description and parameters</h3>
          </summary>
          <OptionsForm
            schema={kinds.catalogue.settings[sheet.level]}
            without={["rowmill", sheet.level]}
            value={sheet.settings}
            onChange={(settings) => editor.edit((now) => ({ ...now, settings }), "settings")}
            scope={scope}
            problem={problem}
            readOnly={!isEditable}
          />
        </details>
      )}
      <ProblemFooter problem={problem} />
    </>
  );
}
