import { MousePointerClick, Rows3 } from "lucide-react";

import { Empty, Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { RowsTable } from "../parts/RowsTable";
import { number } from "../wording";
import type { Preview } from "./preview";

interface Props {
  view: "Rows" | "Columns" | "SQL";
  stream?: string;
  preview?: Preview;
  error: Error | null;
  isBusy: boolean;
}

/** One view of a stream's preview. */
export function Rows({ view, stream, preview, error, isBusy }: Props) {
  if (stream === undefined) {
    return (
      <Empty icon={MousePointerClick} title="Select a step or a link to see its rows">
        <p>A preview reads, and writes and sends nothing.</p>
      </Empty>
    );
  }
  if (error)
    return (
      <div className="padded">
        <Notice>{error.message}</Notice>
      </div>
    );
  if (!preview) return <Waiting />;
  if (view === "SQL") return <Sql text={preview.sql} />;
  if (view === "Columns") return <Columns preview={preview} />;
  if (preview.rows.length > 0) return <RowsTable sample={preview} label={`Rows of ${stream}`} />;
  return (
    <Empty icon={Rows3} title={isBusy ? "No rows yet; reading on" : "No rows"}>
      <p>{preview.columns.map((column) => column.name).join(", ")}</p>
      {preview.said.map((text) => (
        <Notice key={text} tone="warning">
          {text}
        </Notice>
      ))}
    </Empty>
  );
}

function Sql({ text }: { text: string }) {
  return (
    <pre className="listing" tabIndex={0} aria-label="SQL">
      {text.split("\n").map((line, index) => (
        <div key={index} className={line.trimStart().startsWith("--") ? "muted" : undefined}>
          {line || " "}
        </div>
      ))}
    </pre>
  );
}

function Columns({ preview }: { preview: Preview }) {
  return (
    <table className="table">
      <thead>
        <tr>
          <th>Column</th>
          <th>Type</th>
          <th className="number">Nulls</th>
          <th>Values</th>
        </tr>
      </thead>
      <tbody>
        {preview.columns.map(({ name, type, nulls = 0, range, bars = [] }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td className="muted">{type}</td>
            <td className="number">{number(nulls)}</td>
            <td>
              {range
                ? `from ${range[0]} to ${range[1]}`
                : bars.map((bar) => `${bar.label} (${number(bar.rows)})`).join(", ")}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
