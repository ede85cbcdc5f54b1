import { post } from "../api";
import { Notice } from "../parts/Notice";
import { RowsTable, type Sample } from "../parts/RowsTable";
import { useWatched } from "./feed";
import type { Holder, Key } from "./keys";

interface Answer extends Omit<Holder, "examples"> {
  held: { group: string | null; sample: Sample }[];
}

interface Props {
  state: string;
  values: Key;
  hasGroups: boolean;
}

/** A step with no key answers whatever the values. */
export function KeyState({ state, values, hasGroups }: Props) {
  const { data, error } = useWatched(["key", state, values], (signal) =>
    post<Answer[]>(`feeds/key?${new URLSearchParams({ state })}`, values, signal),
  );
  if (error) return <Notice>{error.message}</Notice>;
  return data?.map(({ name, kind, key, held }) => (
    <section key={`${kind} ${name}`} className="key-state" aria-label={name}>
      <header className="row">
        <b>{name}</b>
        <span className="status" data-tone={kind === "profile" ? "violet" : "muted"}>
          {kind}
        </span>
        <span className="muted clipped">
          {key.map((each) => `${each.name} = ${values[each.name] ?? "null"}`).join(", ") ||
            "of all rows"}
        </span>
      </header>
      {!held.length && <p className="muted">Nothing is held for this key.</p>}
      {held.map(({ group, sample }) => (
        <div key={group}>
          {hasGroups && group && <h3>Group {group}</h3>}
          {sample.rows.length > 1 ? (
            <RowsTable sample={sample} label={`Rows of ${name}`} />
          ) : (
            <Record sample={sample} />
          )}
        </div>
      ))}
    </section>
  ));
}

function Record({ sample: { columns, rows } }: { sample: Sample }) {
  return (
    <dl>
      {columns.map(({ name }, index) => (
        <div key={name}>
          <dt className="muted">{name}</dt>
          <dd>{rows[0]?.[index] ?? <i className="muted">null</i>}</dd>
        </div>
      ))}
    </dl>
  );
}
