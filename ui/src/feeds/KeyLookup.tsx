import { Search } from "lucide-react";
import { useState } from "react";

import { get } from "../api";
import { Button } from "../parts/Button";
import { Notice } from "../parts/Notice";
import { useWatched } from "./feed";
import { type Holder, type Key, type Shape, shapesOf } from "./keys";
import { KeyState } from "./KeyState";
import { Panel } from "./Panel";

export function KeyLookup({ state, hasGroups }: { state: string; hasGroups: boolean }) {
  const { data: holders, error } = useWatched(
    ["keys", state],
    (signal) => get<Holder[]>("feeds/keys", { state }, signal),
    { every: 2000 },
  );
  const shapes = shapesOf(holders ?? []);
  const [chosen, choose] = useState<string>();
  const [key, setKey] = useState<Key>({});
  const shape = shapes.find(({ label }) => label === chosen) ?? shapes[0];
  const picker = shapes.length > 1 && (
    <select
      aria-label="Columns of the key"
      value={shape?.label}
      onChange={({ target }) => {
        choose(target.value);
        setKey({});
      }}
    >
      {shapes.map(({ label }) => (
        <option key={label}>{label}</option>
      ))}
    </select>
  );
  return (
    <Panel title="One key" tools={picker}>
      {error && <Notice>{error.message}</Notice>}
      {holders?.length === 0 && (
        <p className="feed-none">This feed has no profile, and no step that remembers.</p>
      )}
      {shape && <KeyForm key={shape.label} shape={shape} onAsk={setKey} />}
      {!!holders?.length && <KeyState state={state} values={key} hasGroups={hasGroups} />}
    </Panel>
  );
}

function KeyForm({ shape, onAsk }: { shape: Shape; onAsk: (key: Key) => void }) {
  const [texts, setTexts] = useState(shape.fields.map(() => ""));

  function ask(given: string[]) {
    setTexts(given);
    const pairs = shape.fields.flatMap(({ names }, index) =>
      names.map((name) => [name, given[index] || null] as const),
    );
    onAsk(Object.fromEntries(pairs));
  }

  return (
    <form
      className="stack key-form"
      onSubmit={(event) => {
        event.preventDefault();
        ask(texts);
      }}
    >
      <div className="key-fields">
        {shape.fields.map(({ names, type }, index) => (
          <label key={index}>
            {names.join(" or ")}
            <input
              value={texts[index]}
              placeholder={type}
              spellCheck={false}
              onChange={({ target }) => setTexts(texts.with(index, target.value))}
            />
          </label>
        ))}
        <Button type="submit" icon={Search}>
          Look up
        </Button>
      </div>
      <Examples examples={shape.examples} onPick={ask} />
    </form>
  );
}

/** The first that it is given, so that none moves from under the pointer. */
function Examples(props: { examples: string[][]; onPick: (texts: string[]) => void }) {
  const [examples, keep] = useState(props.examples);
  if (!examples.length && props.examples.length) keep(props.examples);
  if (!examples.length) return null;
  return (
    <div className="key-examples">
      <span className="muted">Such as</span>
      {examples.map((texts, index) => (
        <button key={index} type="button" className="clipped" onClick={() => props.onPick(texts)}>
          {texts.map((text) => text || "null").join(", ")}
        </button>
      ))}
    </div>
  );
}
