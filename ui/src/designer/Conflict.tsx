import { useMutation } from "@tanstack/react-query";

import { Button } from "../parts/Button";
import { Dialog } from "../parts/Dialog";
import { Notice } from "../parts/Notice";
import { Listing, useChanges } from "./Changes";
import type { Session } from "./session";

/** Only the version that is shown here can be replaced. */
export function Conflict({
  session,
  reopen,
  onClose,
}: {
  session: Session;
  reopen: () => void;
  onClose: () => void;
}) {
  const { data, error, refetch } = useChanges(session);
  const replace = useMutation({
    mutationFn: () => session.save(data?.version),
    onSuccess: onClose,
    onError: () => refetch(),
  });

  function discard() {
    session.discard();
    reopen();
    onClose();
  }

  return (
    <Dialog
      title={`${session.path} has changed on disk`}
      size="wide"
      onClose={onClose}
      actions={
        <>
          <Button onClick={discard}>Drop my edits</Button>
          <Button look="danger" disabled={!data} onClick={() => replace.mutate()}>
            Replace it with mine
          </Button>
        </>
      }
    >
      <p className="muted">
        Saving your version would remove the lines marked − and add those marked +.
      </p>
      {(error ?? replace.error) && <Notice>{(error ?? replace.error)?.message}</Notice>}
      {data && (
        <div className="card">
          <Listing lines={data.lines} />
        </div>
      )}
    </Dialog>
  );
}
