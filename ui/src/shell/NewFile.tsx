import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { put } from "../api";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { fileLink, go } from "../routes";
import { EMPTY } from "../values";

export function NewFile({ level, onClose }: { level: "flow" | "job"; onClose: () => void }) {
  const [name, setName] = useState("");
  const path = name.trim().replace(/(?<!\.ya?ml)$/i, ".yaml");
  const client = useQueryClient();
  const { error, mutate } = useMutation({
    mutationFn: () => put("file", { path, draft: { level, settings: EMPTY, entries: [] } }),
    onSuccess: () => {
      void client.invalidateQueries({ queryKey: ["project"] });
      go(fileLink(path));
    },
  });
  return (
    <Dialog
      title={`New ${level}`}
      onClose={onClose}
      onSubmit={mutate}
      actions={
        <Button look="primary" type="submit">
          Create
        </Button>
      }
    >
      <label className="labelled">
        Name
        <input
          required
          spellCheck={false}
          placeholder={`${level}s/orders`}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </label>
      <p className="muted">
        {name.trim() ? `It is saved as ${path}.` : "It is a YAML file in the project's folder."}
      </p>
      {error && <Notice>{error.message}</Notice>}
    </Dialog>
  );
}
