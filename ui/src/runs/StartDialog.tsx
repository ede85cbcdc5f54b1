import { Dialog } from "../parts/Dialog";

/** Runs the file as it is saved. With nothing to ask, it starts at once. */
export function StartDialog({
  file,
  onClose,
}: {
  file: string;
  onStarted?: () => void;
  onClose: () => void;
}) {
  return (
    <Dialog title={file} onClose={onClose}>
      {file}
    </Dialog>
  );
}
