import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Play, Square } from "lucide-react";
import { useState } from "react";

import { post } from "../api";
import { Button } from "../parts/Button";
import { feedLink, go, runLink } from "../routes";
import type { LiveRun } from "../runs/live";
import { isRunning } from "../runs/run";
import { StartDialog } from "../runs/StartDialog";
import { type Group, isServed } from "./feed";

interface Props {
  name: string;
  run: LiveRun | undefined;
  groups: Group[];
}

/** A feed that something else started is for that to stop. */
export function FeedActions({ name, run, groups }: Props) {
  const [isStarting, setStarting] = useState(false);
  const client = useQueryClient();
  const stop = useMutation({
    mutationFn: () => post(`runs/${run?.child}/cancel`),
    onSuccess: () => client.invalidateQueries({ queryKey: ["runs"] }),
  });
  const isOurs = isRunning(run);
  const isElsewhere = !isOurs && isServed(groups);
  return (
    <>
      <span className="muted">
        {isOurs ? stop.error?.message : isElsewhere && "Started outside this page"}
      </span>
      {run && (
        <a className="button" href={runLink(run.id)}>
          Log
        </a>
      )}
      {isOurs ? (
        <Button
          look="danger"
          icon={Square}
          onClick={({ detail }) => detail < 2 && !stop.isPending && stop.mutate()}
        >
          {run?.cancels ? "Force stop" : "Stop"}
        </Button>
      ) : (
        <Button
          look="primary"
          icon={Play}
          disabled={isElsewhere && groups.every((group) => group.running)}
          onClick={() => setStarting(true)}
        >
          Start
        </Button>
      )}
      {isStarting && (
        <StartDialog
          file={name}
          onStarted={() => go(feedLink(name))}
          onClose={() => setStarting(false)}
        />
      )}
    </>
  );
}
