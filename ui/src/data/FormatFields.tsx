import type { Editing, Options } from "./draft";
import { Choice, Field, Nulls, Tick } from "./fields";

const FORMATS = {
  csv: "Delimited text",
  json: "JSON",
  xml: "XML",
  excel: "Workbook",
  parquet: "Parquet",
};
const DELIMITERS = { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar" };
const ENCODINGS = {
  "": "UTF-8",
  cp1252: "Western, Windows (cp1252)",
  "iso8859-1": "Western (ISO 8859-1)",
  cp1250: "Central European (cp1250)",
  cp1251: "Cyrillic (cp1251)",
  "utf-16": "UTF-16",
  cp932: "Japanese (cp932)",
  gb18030: "Chinese (GB 18030)",
};

export function FormatFields({ draft, trial, onChange }: Editing) {
  const options = { ...trial.options, ...draft.options };
  const set = (changes: Options) =>
    onChange({ options: { ...draft.options, ...changes }, whole: false });
  const takes = (name: string) => trial.takes.includes(name);
  const whole = (text: string) => (text === "" ? null : Number(text));
  return (
    <section className="data-format" aria-label="Format">
      <h3>Format</h3>
      {draft.definition === null && (
        <Choice
          label="Kind of file"
          value={options.format ?? ""}
          choices={FORMATS}
          onChange={(format) =>
            onChange({ options: { format }, columns: {}, names: {}, whole: false })
          }
        />
      )}
      {takes("delimiter") && (
        <Choice
          label="Delimiter"
          value={options.delimiter ?? ""}
          choices={{ ...(!trial.options.delimiter && { "": "As the file has it" }), ...DELIMITERS }}
          hasOthers
          onChange={(delimiter) => set({ delimiter: delimiter || null })}
        />
      )}
      {takes("encoding") && (
        <Choice
          label="Encoding"
          value={options.encoding ?? ""}
          choices={options.format === "xml" ? { ...ENCODINGS, "": "As it declares" } : ENCODINGS}
          hasOthers
          onChange={(encoding) => set({ encoding: encoding || null })}
        />
      )}
      {takes("sheet") && (
        <Choice
          label="Sheet"
          value={String(options.sheet ?? "")}
          choices={{ "": "The first", ...Object.fromEntries(trial.sheets.map((n) => [n, n])) }}
          onChange={(sheet) => set({ sheet: sheet || null })}
        />
      )}
      {takes("loop") && (
        <Field label="Path to the records">
          <input
            value={options.loop ?? ""}
            placeholder={options.format === "xml" ? "/*/*" : "$.items[*]"}
            spellCheck={false}
            onChange={({ target }) => set({ loop: target.value || null })}
          />
        </Field>
      )}
      {takes("skip") && (
        <Field label="Lines to skip">
          <input
            type="number"
            min={0}
            value={options.skip ?? ""}
            placeholder={takes("delimiter") ? "Any title" : "0"}
            onChange={({ target }) => set({ skip: whole(target.value) })}
          />
        </Field>
      )}
      {takes("sheet") && options.header !== false && (
        <Field label="Row of the header">
          <input
            type="number"
            min={1}
            value={typeof options.header === "number" ? options.header : ""}
            placeholder="Below any title"
            onChange={({ target }) => set({ header: whole(target.value) })}
          />
        </Field>
      )}
      {takes("nulls") && <Nulls words={options.nulls} onChange={(nulls) => set({ nulls })} />}
      {takes("header") && (
        <Tick
          label="A header names the columns"
          isOn={!!(options.header ?? !takes("widths"))}
          onChange={(isOn) => set({ header: isOn === !takes("widths") ? null : isOn })}
        />
      )}
      {takes("lines") && (
        <Tick
          label="Each line is a record"
          isOn={options.lines ?? /\.(jsonl|ndjson)(\.gz)?$/i.test(trial.options.path ?? "")}
          onChange={(lines) => set({ lines })}
        />
      )}
    </section>
  );
}
