import { Plus } from "lucide-react";
import { type ReactNode, use, useRef } from "react";
import { flushSync } from "react-dom";

import { Button } from "../../parts/Button";
import { FormContext } from "../context";

interface Props {
  title: string;
  adding?: string;
  /** Adds a card, whose name is then ready to be typed over. */
  onAdd?: () => void;
  children: ReactNode;
}

export function Pane({ title, adding, onAdd, children }: Props) {
  const { readOnly } = use(FormContext);
  const cards = useRef<HTMLDivElement>(null);
  function add() {
    flushSync(() => onAdd?.());
    const name = cards.current?.lastElementChild?.querySelector("input");
    name?.focus();
    name?.select();
  }
  return (
    <div className="map-pane" role="group" aria-label={title} tabIndex={-1}>
      <div className="row">
        <h3 className="spacer">{title}</h3>
        {onAdd && !readOnly && (
          <Button className="small" look="quiet" icon={Plus} onClick={add}>
            {adding}
          </Button>
        )}
      </div>
      <div ref={cards} className="map-cards">
        {children}
      </div>
    </div>
  );
}
