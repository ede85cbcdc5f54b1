import { Play } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { useProject } from "../project";
import { type Choices, fitted, useChoices } from "./choices";
import type { LiveRun } from "./live";
import { ChoiceFields } from "./ParamFields";
import { useForm, useStart } from "./starting";

interface Props {
  file: string;
  onStarted?: (run: LiveRun) => void;
  /** Called after `onStarted` too. */
  onClose: () => void;
}

/** Runs the file as it is saved. With nothing to ask, it starts at once. */
export function StartDialog(props: Props) {
  const [choices, choose] = useChoices(props.file);
  return <OrderDialog {...props} choices={choices} onChoose={choose} />;
}

interface OrderProps extends Props {
  choices: Choices;
  onChoose: (choices: Choices) => void;
  once?: boolean;
  /** The number of the run to carry on. */
  resuming?: number | null;
}

export function OrderDialog(props: OrderProps) {
  const { file, choices, onChoose, onStarted, onClose, resuming = null } = props;
  const hasEnvironments = !!useProject().data?.environments.length;
  const { data: form, error } = useForm(file, choices);
  const [once, setOnce] = useState(props.once ?? false);
  const start = useStart((run) => {
    onStarted?.(run);
    onClose();
  });

  function submit() {
    if (start.isPending) return;
    const { params, env } = form ? fitted(choices, form.params) : choices;
    start.mutate({ file, params, env, once, resume_run: resuming });
  }

  const isPlain = !!form && !(form.params.length || form.is_feed || hasEnvironments);
  const hasTried = useRef(false);
  useEffect(() => {
    if (!isPlain || hasTried.current) return;
    hasTried.current = true;
    submit();
  });
  const problem = start.error?.message ?? error?.message ?? form?.problem;
  if ((isPlain || !form) && !problem) return null;

  const verb = resuming ? "Resume" : "Run";
  return (
    <Dialog
      title={`${verb} ${file}`}
      onSubmit={submit}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" icon={Play}>
            {verb}
          </Button>
        </>
      }
    >
      {resuming && <p className="muted">What run {resuming} finished is not done again.</p>}
      <ChoiceFields
        params={form?.params ?? []}
        choices={choices}
        onChange={(next) => {
          if (start.isError) start.reset();
          onChoose(next);
        }}
      />
      {(form?.is_feed || once) && (
        <label className="row">
          <input
            type="checkbox"
            checked={once}
            onChange={({ target }) => setOnce(target.checked)}
          />
          Once: read what is there now, and stop
        </label>
      )}
      {problem && <Notice>{problem}</Notice>}
    </Dialog>
  );
}
