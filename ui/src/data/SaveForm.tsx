import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Check, Save } from "lucide-react";
import { useState } from "react";

import { post, Refusal } from "../api";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { dataLink, go } from "../routes";
import type { Draft, Trial } from "./draft";

interface Props {
  draft: Draft;
  trial: Trial;
  isCurrent: boolean;
  isChanged: boolean;
  onSaved: () => void;
}

export function SaveForm({ draft, trial, isCurrent, isChanged, onSaved }: Props) {
  const [name, setName] = useState(draft.definition ?? nameFor(draft.path ?? ""));
  const isNew = draft.definition === null;
  const client = useQueryClient();
  const save = useMutation({
    mutationFn: () => post("definitions", { draft, name, version: trial.version }),
    onSettled: () => client.invalidateQueries({ queryKey: ["trial"] }),
    onSuccess() {
      void client.invalidateQueries({ queryKey: ["project"] });
      if (isNew) go(dataLink({ definition: name }));
      else onSaved();
    },
  });
  const isOutdated = save.error instanceof Refusal && save.error.status === 409;
  const canSave = isCurrent && !trial.problem && !save.isPending && (isNew || isChanged);
  return (
    <>
      <form
        className="row data-save"
        onSubmit={(event) => {
          event.preventDefault();
          if (canSave) save.mutate();
        }}
      >
        {isNew ? (
          <label className="row">
            Name
            <input required value={name} onChange={({ target }) => setName(target.value)} />
          </label>
        ) : (
          <span className="row muted" role="status">
            {!isChanged && (
              <>
                <Check /> Saved. A flow reads it with <code>read: {name}</code>
              </>
            )}
          </span>
        )}
        <Button type="submit" look="primary" icon={Save} disabled={!canSave}>
          {isNew ? "Save definition" : "Save"}
        </Button>
      </form>
      {save.error && (
        <Dialog
          title="Not saved"
          onClose={save.reset}
          onSubmit={save.reset}
          actions={<Button type="submit">Back</Button>}
        >
          <Notice>{save.error.message}</Notice>
          {isOutdated && (
            <p>Your changes are now laid over the file as it is. Look them over, and save again.</p>
          )}
        </Dialog>
      )}
    </>
  );
}

function nameFor(path: string): string {
  const stem = path.replace(/.*\//, "").replace(/\..*/, "");
  return stem.replace(/[^\p{L}\p{N}_]+/gu, "_").replace(/^_+|_+$/g, "");
}
