import { Play, Square } from "lucide-react";
import { useState } from "react";

import { Button } from "../parts/Button";
import { feedLink, go, runLink } from "../routes";
import { useCancel } from "../runs/cancelling";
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
  const stop = useCancel(run);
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
        <Button look="danger" icon={Square} onClick={stop.onClick}>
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
