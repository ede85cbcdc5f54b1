import { ArrowRight } from "lucide-react";

import { Notice } from "../parts/Notice";
import { fileLink } from "../routes";
import { sentence } from "../wording";
import type { Failure, Run } from "./run";

export function RunFailure({ run }: { run: Run }) {
  if (!run.failure) return null;
  const { message, task, step, where } = run.failure;
  const place = [task && `task ${task}`, step && `step ${step}`].filter(Boolean).join(", ");
  return (
    <Notice>
      <div className="run-failure">
        {place && (
          <p>
            <b>Failed at {place}</b> <span className="muted">{where}</span>
          </p>
        )}
        <p>{sentence(message)}</p>
        <p className="row">
          {places(run.file, run.failure).map(([name, address]) => (
            <a key={name} href={address} className="row">
              Open {name} <ArrowRight />
            </a>
          ))}
        </p>
      </div>
    </Notice>
  );
}

/** The innermost first. A step or a task that is in another file is opened there. */
function places(started: string, { task, step, file }: Failure): [string, string][] {
  const tasks = task?.split("/") ?? [];
  const steps = step?.split("/") ?? [];
  const [outer] = [...tasks, ...steps];
  if (!outer) return [];
  const top: [string, string] = [
    `${task ? "task" : "step"} ${outer}`,
    fileLink(started, { select: outer }),
  ];
  const isElsewhere = file !== null && file !== started.replace(/(?<=\.py):.*/, "");
  const within = step ? tasks : tasks.slice(0, -1);
  const select = (isElsewhere ? steps.at(-1) : steps[0]) ?? tasks.at(-1);
  if (!(isElsewhere || within.length)) return [top];
  const address = isElsewhere
    ? fileLink(file, { select, from: [started, [...within, ...steps.slice(0, -1)].join("/")] })
    : fileLink(started, { select, within });
  return [[`${step ? "step" : "task"} ${select}`, address], top];
}
