import { Plus, X } from "lucide-react";
import { type ClipboardEvent, use } from "react";

import { Button } from "../parts/Button";
import { at, type Mapping, withValue } from "../values";
import { type FieldProps, FormContext } from "./context";
import { useDraft } from "./draft";
import { cellOf, columnsOf, withCell, withColumn, withKey, withPasted, withRow } from "./grid";
import { KeyField } from "./KeyField";
import { hint, shown } from "./scalars";

/** A list of rows. Cells can be pasted from a spreadsheet. */
export function GridField({ label, value, onChange }: FieldProps) {
  const { readOnly } = use(FormContext);
  const rows = (value ?? []) as Mapping[];
  const columns = columnsOf(rows);
  const change = (next: Mapping[]) => onChange(columnsOf(next).length ? next : undefined);

  function paste(event: ClipboardEvent, row: number, column: number) {
    const text = event.clipboardData.getData("text/plain");
    if (readOnly || !/[\t\n]/.test(text)) return;
    event.preventDefault();
    change(withPasted(rows, row, column, text));
  }
  const remove = (what: string, next: () => Mapping[]) =>
    !readOnly && (
      <Button
        className="small remove"
        icon={X}
        label={`Remove ${what}`}
        onClick={() => change(next())}
      />
    );

  return (
    <div className="lines">
      {columns.length > 0 && (
        <div className="grid-field">
          <table aria-label={label}>
            <thead>
              <tr>
                {columns.map((name, index) => (
                  <th key={index}>
                    <div>
                      <KeyField
                        label={`Name of column ${index + 1}`}
                        name={name}
                        taken={columns.toSpliced(index, 1)}
                        onRenamed={(from, to) => change(rows.map((r) => withKey(r, from, to)))}
                      />
                      {remove(`column ${name}`, () =>
                        rows.map((r) => withValue(r, [name], undefined)),
                      )}
                    </div>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row, index) => (
                <tr key={index}>
                  {columns.map((name, column) => (
                    <td key={column} onPaste={(event) => paste(event, index, column)}>
                      <Cell
                        label={`${name}, row ${index + 1}`}
                        value={at(row, name)}
                        onChange={(cell) =>
                          change(rows.with(index, withCell(row, name, cell ?? null, columns)))
                        }
                      />
                    </td>
                  ))}
                  <td>{remove(`row ${index + 1}`, () => rows.toSpliced(index, 1))}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {!readOnly && (
        <div className="line-actions">
          <Button className="small" look="quiet" icon={Plus} onClick={() => change(withRow(rows))}>
            Add row
          </Button>
          <Button
            className="small"
            look="quiet"
            icon={Plus}
            onClick={() => change(withColumn(rows))}
          >
            Add column
          </Button>
        </div>
      )}
    </div>
  );
}

function Cell({ label, value, onChange }: FieldProps) {
  const [text, edit, first] = useDraft(value, shown, onChange);
  return (
    <input
      aria-label={label}
      placeholder={hint(value ?? null, undefined)}
      readOnly={use(FormContext).readOnly}
      spellCheck={false}
      value={text}
      onChange={({ target }) => edit(target.value, cellOf(target.value, first))}
    />
  );
}
