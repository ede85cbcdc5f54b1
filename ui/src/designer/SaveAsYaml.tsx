import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { post } from "../api";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { fileLink, go } from "../routes";

interface Imported {
  path: string;
  written: string[];
  environment: string[];
  warnings: string[];
}

export function SaveAsYaml({ path, onClose }: { path: string; onClose: () => void }) {
  const [out, setOut] = useState("");
  const client = useQueryClient();
  const {
    data: done,
    error,
    mutate,
    isPending,
  } = useMutation({
    mutationFn: () => post<Imported>("import", { path, out: out.trim() || "." }),
    onSuccess: () => client.invalidateQueries({ queryKey: ["project"] }),
  });
  return (
    <Dialog
      title="Save as YAML"
      onClose={onClose}
      onSubmit={() => (done ? go(fileLink(done.path)) : isPending || mutate())}
      actions={
        <Button look="primary" type="submit">
          {done ? `Open ${done.path}` : "Save"}
        </Button>
      }
    >
      {done ? (
        <>
          <Notice tone="good">{`Saved ${done.written.join(", ")}.`}</Notice>
          {done.environment.length > 0 && (
            <Notice tone="warning">{`Set these environment variables, and start rowmill ui again: ${done.environment.join(", ")}.`}</Notice>
          )}
          {done.warnings.map((warning) => (
            <Notice key={warning} tone="warning">
              {warning}
            </Notice>
          ))}
        </>
      ) : (
        <>
          <p className="muted">
            The files that it runs are saved too, and its connections go into rowmill.yaml in that
            folder. The original stays as it is.
          </p>
          <label className="labelled">
            Folder
            <input
              value={out}
              placeholder="The project's own"
              onChange={(event) => setOut(event.target.value)}
            />
          </label>
          {error && <Notice>{error.message}</Notice>}
        </>
      )}
    </Dialog>
  );
}
