import { memo } from "react";

import { counted, number } from "../wording";

export interface Column {
  name: string;
  type: string;
}

interface Profile {
  nulls: number;
  /** A histogram if there is a `range`, and else the commonest values. */
  bars: { label: string; rows: number }[];
  range?: [string, string];
  distinct?: number;
}

export interface Sample {
  columns: (Column & Partial<Profile>)[];
  rows: (string | null)[][];
  /** How many rows the profiles tell of. */
  profiled?: number;
}

const isNumber = (type: string) => /^(u?\w*int(eger)?|float|double|decimal\(.*\))$/i.test(type);

export const RowsTable = memo(function RowsTable({
  sample,
  label = "Rows",
}: {
  sample: Sample;
  label?: string;
}) {
  const classes = sample.columns.map(({ type }) => (isNumber(type) ? "number" : undefined));
  return (
    <div className="rows" tabIndex={0} role="region" aria-label={label}>
      <table>
        <thead>
          <tr>
            <th>
              <span className="unseen">Row</span>
            </th>
            {sample.columns.map(({ name, type, bars, nulls = 0, ...rest }) => (
              <th key={name} scope="col">
                <b>{name}</b> <small>{type}</small>
                {bars && !!sample.profiled && <ColumnProfile {...rest} bars={bars} nulls={nulls} />}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sample.rows.map((row, index) => (
            <tr key={index}>
              <th scope="row">{index + 1}</th>
              {row.map((cell, column) => (
                <td
                  key={column}
                  className={classes[column]}
                  title={cell && cell.length > 40 ? cell : undefined}
                >
                  {cell?.replace(/\r?\n/g, "↵") ?? <span className="null">null</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
});

function ColumnProfile({ nulls, bars, range, distinct = 0 }: Profile) {
  const most = Math.max(...bars.map((bar) => bar.rows));
  const told = bars.map((bar) =>
    bar.rows ? `${bar.label}: ${counted(bar.rows, "row")}` : undefined,
  );
  return (
    <div className="profile" data-tone={range ? "accent" : "blue"}>
      <div className="histogram" role="img" aria-label={told.filter(Boolean).join("; ")}>
        {bars.map((bar, index) => (
          <span key={index} title={told[index]}>
            <i style={{ height: bar.rows && `${Math.max(6, (100 * bar.rows) / most)}%` }} />
          </span>
        ))}
      </div>
      <small>
        <span className="clipped">
          {range ? range.join(" – ") : `${number(distinct)} distinct`}
        </span>
        <span className={nulls ? "has-nulls" : undefined}>{counted(nulls, "null")}</span>
      </small>
    </div>
  );
}
