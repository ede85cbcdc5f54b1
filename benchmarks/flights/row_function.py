"""Add two columns to each flight by a Python function."""

from pathlib import Path

import rowmill as rm


def describe(row):
    delay = row["arr_delay"]
    row["route"] = f"{row['origin']}-{row['dest']}"
    row["status"] = "unknown" if delay is None else "late" if delay > 15 else "on time"
    return row


def describe_whole(row):
    """rowmill cannot tell what another function uses, so this one gets every column."""
    return describe(row)


@rm.flow
def described(data: Path, out: Path, whole: bool = False) -> rm.Outputs:
    function = describe_whole if whole else describe
    return (
        rm.ReadCsv(data / "flights.csv", nulls="NA", columns={"arr_delay": "integer"}, guess=False)
        >> rm.PythonRows(function, adds={"route": "text", "status": "text"})
        >> rm.WriteCsv(out / "flights.csv", nulls="NA")
    )
