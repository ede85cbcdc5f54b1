import { type Declared, type Editing, own } from "./draft";

const DECIMAL = "decimal(18,2)";
const NUMBERS = ["integer", "decimal", "float"];
const MOMENTS = {
  date: "%d/%m/%Y",
  time: "%H.%M",
  timestamp: "%d/%m/%Y %H:%M",
  timestamptz: "%d/%m/%Y %H:%M%z",
};
const TYPES = ["text", ...NUMBERS, "boolean", ...Object.keys(MOMENTS), "json"];

export function ColumnTypes({ draft, trial, onChange }: Editing) {
  if (!trial.columns.length) return null;
  return (
    <section className="data-columns" aria-label="Columns">
      <h3>Columns</h3>
      {trial.columns.map(({ name, declared, is_declared }) => (
        <div key={name} className="data-column">
          {trial.options.header === false && !trial.takes.includes("widths") ? (
            <input
              aria-label={`Name of ${name}`}
              value={own(draft.names, name) ?? name}
              placeholder={name}
              onChange={({ target }) =>
                onChange({ names: { ...draft.names, [name]: target.value } })
              }
            />
          ) : (
            <span className="clipped" title={name}>
              {name} {!is_declared && <small className="muted">guessed</small>}
            </span>
          )}
          <TypeFields
            name={name}
            declared={own(draft.columns, name) ?? declared}
            onChange={(type) => onChange({ columns: { ...draft.columns, [name]: type } })}
          />
        </div>
      ))}
    </section>
  );
}

interface Props {
  name: string;
  declared: Declared;
  onChange: (declared: Declared) => void;
}

function TypeFields({ name, declared, onChange }: Props) {
  const column = typeof declared === "string" ? { type: declared } : declared;
  const [, digits, places] = /^decimal\((\d*), *(\d*)\)$/.exec(column.type) ?? [];
  const family = digits === undefined ? column.type : "decimal";
  const layout = own<string>(MOMENTS, family);

  function set(changes: Record<string, string>, kept = column) {
    const given = Object.entries({ ...kept, ...changes }).filter(([, value]) => value !== "");
    const type = changes.type ?? kept.type;
    onChange(given.length > 1 ? { ...Object.fromEntries(given), type } : type);
  }

  function retype(to: string) {
    const type = to === "decimal" ? DECIMAL : to;
    const isAlike = [NUMBERS, ["date", "timestamp"]].some(
      (e) => e.includes(family) && e.includes(to),
    );
    set({ type }, isAlike ? column : { type });
  }

  const field = (label: string, value: unknown, onType: (text: string) => void, hint = "") => (
    <label>
      {label}
      <input
        aria-label={`${label} of ${name}`}
        value={String(value ?? "")}
        placeholder={hint}
        spellCheck={false}
        onChange={({ target }) => onType(target.value)}
      />
    </label>
  );
  const numeric = (text: string) => text.replace(/\D/g, "");

  return (
    <>
      <select
        aria-label={`Type of ${name}`}
        value={family}
        onChange={({ target }) => retype(target.value)}
      >
        {[...new Set([...TYPES, family])].map((type) => (
          <option key={type}>{type}</option>
        ))}
      </select>
      <div className="data-notation">
        {layout && field("Format", column.format, (format) => set({ format }), `ISO, or ${layout}`)}
        {family === "decimal" && (
          <>
            {field("Digits", digits, (text) =>
              set({ type: `decimal(${numeric(text)},${places})` }),
            )}
            {field("Places", places, (text) =>
              set({ type: `decimal(${digits},${numeric(text)})` }),
            )}
          </>
        )}
        {(family === "decimal" || family === "float") && (
          <>
            {field("Decimal mark", column.decimal, (decimal) => set({ decimal }))}
            {field("Thousands", column.thousands, (thousands) => set({ thousands }))}
          </>
        )}
      </div>
    </>
  );
}
