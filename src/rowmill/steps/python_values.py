"""Columns as the values that a user's function takes, and what it gives as columns again."""

import pickle
import uuid
from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, conversion, schema, session, sql, values
from rowmill.model.conversion import Column
from rowmill.model.errors import RunError
from rowmill.model.operations import Part, Reader
from rowmill.model.query import Query
from rowmill.model.schema import REASON, TEXT

Made = tuple[pa.Table, Mapping[str, Any]]
"""The hidden columns of each new row, REASON among them; and its values, by column."""
_COMES_BACK_AS = {(schema.JSON, TEXT), ("TIMESTAMP_NS", schema.TIMESTAMP)}
"""Types, each with the one that its values seem to have once they have been through Python."""
_SURVIVING = (pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.timestamp("us"))


def fit_for_python(rows: Query) -> Query:
    """Reject the rows that have a date which Python has not."""
    complaints = [
        f"CASE WHEN NOT coalesce(year({value}) BETWEEN 1 AND 9999, {value} IS NULL) "
        f"THEN {sql.literal(f'column {name}: ')} || {sql.shown(value)} "
        "|| ' is not in the years 1 to 9999, as Python needs' END"
        for name, kind in rows.columns.items()
        if schema.family(kind) in ("local time", "instant") and (value := sql.name(name))
    ]
    return rows.reject(f"coalesce({', '.join(complaints)})") if complaints else rows


def cells_of(column: pa.ChunkedArray) -> list[Any]:
    cells: list[Any] = column.to_pylist(
        maps_as_pydicts="lossy" if pa.types.is_map(column.type) else None
    )
    if pa.types.is_interval(column.type):
        return [cell and _interval(*cell) for cell in cells]
    return cells


def survives(kind: pa.DataType) -> bool:
    """Whether such values come back from Python as they were, and cannot be changed in place."""
    return kind in _SURVIVING or pa.types.is_decimal(kind)


def _interval(months: int, days: int, nanoseconds: int) -> timedelta | str:
    """Python has no type for a number of months."""
    if months:
        return f"{months} months {days} days {nanoseconds // 1000} microseconds"
    return timedelta(days=days, microseconds=nanoseconds // 1000)


def as_declared(targets: Mapping[str, Column], made: Made) -> pa.Table:
    hidden, given = made
    if unlisted := next((name for name in given if name not in targets), None):
        raise RunError(f"the function gave a column {unlisted!r}; list it in `adds` or `columns`")
    columns, reasons = {}, hidden[REASON]
    for name, target in targets.items():
        cells, arrow_type = given.get(name), session.arrow_type(target.kind)
        if cells is None:
            columns[name] = pa.nulls(len(hidden), arrow_type)
        elif not isinstance(cells, list) and cells.type == arrow_type:
            columns[name] = cells
        else:
            cells = cells if isinstance(cells, list) else cells_of(cells)
            columns[name], failures = values.typed(name, cells, target)
            reasons = pc.coalesce(reasons, failures)
    return batches.put(hidden, {**columns, REASON: reasons})


class Kept(Reader):
    """What a function gave, put aside on disk until the types of all of it are known."""

    def __init__(self, rows: Query, hidden: dict[str, str]) -> None:
        self.path = rows.context.run.scratch() / uuid.uuid4().hex
        self.path.touch()
        self.hidden, self.inputs = hidden, rows.columns
        self.seen: dict[str, tuple[list[Any], list[str]]] = {}
        """For each column, some of its Python values, and the types of its Arrow batches."""

    def add(self, made: Made) -> pa.Table:
        for name, cells in made[1].items():
            samples, kinds = self.seen.setdefault(name, ([], []))
            if isinstance(cells, list):
                samples += values.exemplars(cells)
            else:
                kinds += session.types_of(pa.schema({"cells": cells.type}))
        with self.path.open("ab") as file:
            try:
                pickle.dump(made, file)
            except (TypeError, AttributeError, pickle.PicklingError) as error:
                raise RunError(f"the function gave a value that is no data: {error}") from None
        return batches.blank(0)

    def complete(self) -> "Kept":
        found = {
            name: values.widest([values.infer(samples), *kinds])
            for name, (samples, kinds) in self.seen.items()
        } or self.inputs
        for name, kind in found.items():
            was = self.inputs.get(name, kind)
            is_as_it_was = kind == schema.NOTHING or (was, kind) in _COMES_BACK_AS
            found[name] = was if is_as_it_was else kind
        schema.ensure_distinct(found)
        self.targets = {n: conversion.column(schema.type_name(kind)) for n, kind in found.items()}
        self.types = {**found, **self.hidden, REASON: TEXT}
        return self

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        with self.path.open("rb") as file:
            while file.peek(1):
                yield Part(partial(as_declared, self.targets, pickle.load(file)))
