import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";

import { Button } from "./Button";

interface Props {
  title: string;
  size?: "wide" | "full";
  /** Its buttons. One of type submit, or Enter in a field, calls `onSubmit`. */
  actions?: ReactNode;
  onSubmit?: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is drawn. It starts at its first field, or else at its main button. */
export function Dialog({ title, size, actions, onSubmit, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:enabled, [type=submit]")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={`dialog ${size ?? ""}`}
      aria-labelledby={heading}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <header className="row">
          <h2 id={heading} className="spacer clipped">
            {title}
          </h2>
          <Button icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body stack">{children}</div>
        {actions && <footer className="row">{actions}</footer>}
      </form>
    </dialog>
  );
}
