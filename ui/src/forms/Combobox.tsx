import { type KeyboardEvent, use, useId, useLayoutEffect, useRef, useState } from "react";

import { matching } from "./completion";
import { FormContext } from "./context";
import { type Suggestion, withParameters } from "./suggestions";
import type { TextProps } from "./TextField";

const MOST = 100;

/** A line of text, with suggestions that it need not keep to. */
export function Combobox(props: TextProps & { suggestions: Suggestion[] }) {
  const { text, onText, suggestions } = props;
  const { scope, readOnly } = use(FormContext);
  const id = useId();
  /** Open with `all` of the suggestions, or with those that match what was `typed`. */
  const [open, setOpen] = useState<"all" | "typed">();
  const [active, setActive] = useState(-1);

  const params = open === "typed" ? withParameters(text, scope.params) : [];
  const found = !open ? [] : open === "all" ? suggestions : matching(suggestions, text);
  const isDone = open === "typed" && found.length === 1 && found[0]?.label === text;
  const offered = readOnly || isDone ? [] : (params.length ? params : found).slice(0, MOST);

  function show(which: typeof open, index = -1) {
    setOpen(which);
    setActive(index);
  }
  function pick({ label }: Suggestion) {
    onText(label);
    show(undefined);
  }
  function onKeyDown(event: KeyboardEvent) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = offered[active];
    if (by && !event.altKey && (offered.length || suggestions.length)) {
      if (offered.length) setActive((Math.max(active, -by) + by + offered.length) % offered.length);
      else
        show(
          "all",
          Math.max(
            0,
            suggestions.slice(0, MOST).findIndex(({ label }) => label === text),
          ),
        );
    } else if (event.key === "Enter" && chosen) pick(chosen);
    else if (event.key === "Escape" && offered.length) show(undefined);
    else {
      if (event.key === "Tab" && chosen) pick(chosen);
      if (event.key === "Enter") show(undefined);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  const isPicker = suggestions.length > 0 || offered.length > 0;
  return (
    <div className={suggestions.length && !readOnly ? "combobox offers" : "combobox"}>
      <input
        role={isPicker ? "combobox" : undefined}
        aria-label={props.label}
        aria-describedby={props.describedBy}
        aria-invalid={props.isWrong}
        aria-autocomplete={isPicker ? "list" : undefined}
        aria-expanded={isPicker ? offered.length > 0 : undefined}
        aria-controls={offered.length ? id : undefined}
        aria-activedescendant={offered[active] && `${id}-${active}`}
        autoComplete="off"
        spellCheck={false}
        placeholder={props.placeholder}
        readOnly={readOnly}
        value={text}
        onChange={(event) => {
          onText(event.target.value);
          show("typed");
        }}
        onClick={() => show(offered.length ? undefined : "all")}
        onBlur={() => show(undefined)}
        onKeyDown={onKeyDown}
      />
      {offered.length > 0 && <Offers id={id} offered={offered} active={active} onPick={pick} />}
    </div>
  );
}

interface OffersProps {
  id: string;
  offered: Suggestion[];
  active: number;
  onPick: (suggestion: Suggestion) => void;
}

function Offers({ id, offered, active, onPick }: OffersProps) {
  const ref = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    const place = () => ref.current && placeBelowField(ref.current);
    place();
    addEventListener("scroll", place, true);
    return () => removeEventListener("scroll", place, true);
  });
  useLayoutEffect(() => {
    ref.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <ul
      ref={ref}
      id={id}
      className="offers-list"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={-1}
      onMouseDown={(event) => event.preventDefault()}
    >
      {offered.map((each, index) => (
        <li
          key={index}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === active}
          onClick={() => onPick(each)}
        >
          <span className="clipped">{each.label}</span> <small>{each.detail}</small>
        </li>
      ))}
    </ul>
  );
}

/** It is fixed to the window, since a panel that scrolls would cut it off. */
function placeBelowField(list: HTMLElement) {
  const field = (list.parentElement as HTMLElement).getBoundingClientRect();
  list.style.minWidth = `${field.width}px`;
  const hasRoom = field.bottom + list.offsetHeight + 12 < innerHeight;
  list.style.top = `${hasRoom ? field.bottom + 4 : field.top - list.offsetHeight - 4}px`;
  list.style.left = `${Math.min(field.left, innerWidth - list.offsetWidth - 8)}px`;
}
