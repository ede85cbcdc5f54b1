import { useMutation } from "@tanstack/react-query";
import { CircleStop, OctagonX, Play, RotateCw } from "lucide-react";
import { useState } from "react";

import { get } from "../api";
import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { useCancel } from "./cancelling";
import { isRunning, type Run } from "./run";
import { OrderDialog } from "./StartDialog";
import type { Order } from "./starting";

export function CancelButton({ run }: { run: Run }) {
  const cancel = useCancel(run);
  if (!(run.child && isRunning(run))) return null;
  const told = cancel.error?.message ?? (run.cancels ? "Stopping…" : "");
  return (
    <>
      <span className="muted" role="status">
        {told}
      </span>
      <Button
        look="danger"
        icon={run.cancels ? OctagonX : CircleStop}
        title={run.cancels ? "It may leave partial files" : "Stop, and undo what is half written"}
        disabled={run.cancels > 1}
        onClick={cancel.onClick}
      >
        {run.cancels ? "Force stop" : "Cancel"}
      </Button>
    </>
  );
}

interface Props {
  run: Run;
  resume?: boolean;
  onStarted?: (run: Run) => void;
}

/** Opens the form with the values that the run had. */
export function AgainButton({ run, resume, onStarted }: Props) {
  const [order, setOrder] = useState<Order>();
  const asking = useMutation({
    mutationFn: () => get<Order>(`runs/${run.id}/order`),
    onSuccess: (found) => setOrder(found),
  });
  const name = resume ? "Resume" : "Run again";
  return (
    <>
      <Button
        look={resume ? "primary" : undefined}
        icon={resume ? Play : RotateCw}
        onClick={() => asking.mutate()}
      >
        {name}
      </Button>
      {asking.error && (
        <Dialog title={name} onClose={asking.reset}>
          <Notice>{asking.error.message}</Notice>
        </Dialog>
      )}
      {order && (
        <OrderDialog
          file={order.file}
          choices={order}
          onChoose={(choices) => setOrder({ ...order, ...choices })}
          once={order.once}
          resuming={resume ? run.number : null}
          onStarted={onStarted}
          onClose={() => setOrder(undefined)}
        />
      )}
    </>
  );
}
