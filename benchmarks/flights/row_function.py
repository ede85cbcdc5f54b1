"""Add two columns to each flight by a Python function."""

from pathlib import Path

import rowmill as rm


def describe(row):
    delay = row["arr_delay"]
    row["route"] = f"{row['origin']}-{row['dest']}"
    row["status"] = "unknown" if delay is None else "late" if delay > 15 else "on time"
    return row


@rm.flow
def described(data: Path, out: Path) -> rm.Outputs:
    return (
        rm.ReadCsv(data / "flights.csv", nulls="NA", columns={"arr_delay": "integer"}, guess=False)
        >> rm.PythonRows(describe, adds={"route": "text", "status": "text"})
        >> rm.WriteCsv(out / "flights.csv", nulls="NA")
    )
