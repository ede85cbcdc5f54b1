"""Rows as people read them."""

import pyarrow as pa

from rowmill.engine.collecting import Collected
from rowmill.model import conversion, session, sql


def texts(rows: Collected) -> list[list[str]]:
    """Each value as files show it, on one line; `null` for null."""
    columns = (each.to_pylist() for each in text_columns(rows))
    return [list(map(one_line, row)) for row in zip(*columns, strict=True)]


def text_columns(rows: Collected) -> list[pa.ChunkedArray]:
    shown = {name: conversion.to_text(sql.name(name), kind) for name, kind in rows.types.items()}
    return list(_query(sql.aliased(shown), rows).columns) if shown else []


def json_lines(rows: Collected) -> list[str]:
    if not rows.types:
        return ["{}"] * len(rows.table)
    members = {name: (sql.name(name), kind) for name, kind in rows.types.items()}
    return list(_query(conversion.json_object(members), rows).column(0).to_pylist())


def _query(columns: str, rows: Collected) -> pa.Table:
    return session.query(f"SELECT {columns} FROM {session.restored(rows.types)}", rows.table)


def one_line(text: str | None) -> str:
    """Control characters are spelt out, so that data cannot steer a terminal."""
    if text is None:
        return "null"
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def aligned(rows: list[list[str]]) -> str:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True)]
    padded = (
        "".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        for row in rows
    )
    return "\n".join(line.rstrip() for line in padded)
