"""Incremental reads: only the rows that no earlier run has read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from rowmill.connectors.cursor_files import CursorFile
from rowmill.connectors.cursor_tracking import Tracker
from rowmill.connectors.staging import StagedFile, stage
from rowmill.model import conversion, schema, session, sql, values
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.operations import Turn, Writer
from rowmill.model.options import ColumnName, ColumnNames, Options, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step, write_with

_ORDERED = ("number", "local time", "instant", schema.TEXT, schema.NOTHING)


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name) or len(name.encode()) > 150:
        raise ValueError(f"it should be a short name of letters, digits, _, - and ., not {name!r}")
    return name


class Cursor(Options):
    """Which rows are new: those from the highest value of a column that an earlier run saw."""

    name: Annotated[str, AfterValidator(_file_name)]
    """What it is stored under. No two sources of a project may share a name."""
    column: ColumnName
    """A number, a time or a text that is no lower in a new or changed row than in any before."""
    key: ColumnNames = Field(default_factory=list)
    """The columns that tell apart rows with the same value. By default the whole row does."""
    start: Any = None
    """The lowest value that the first run reads. By default it reads all rows."""

    @model_validator(mode="before")
    @classmethod
    def _is_no_mere_column(cls, given: Any) -> Any:
        if isinstance(given, str):
            raise ValueError(f"it needs a name too, as in {{name: orders, column: {given}}}")
        return given


@step
class NewRows(Transform):
    """Keep the rows that no earlier run has seen, by a cursor that moves when the run commits.

    >>> new = NewRows({"name": "visits", "column": "day"})
    >>> _ = run(Rows(day=[1, 2], who=["ann", "bo"]) >> new >> WriteCsv("first.csv"))
    >>> show(Rows(day=[1, 2, 2, 3], who=["ann", "bo", "cy", "di"]) >> new)
    day  who
    2    cy
    3    di
    """

    cursor: Cursor
    """Its `name` and `column`, and optionally a `key` and a `start`."""

    def query(self, rows: Query) -> Ports:
        return new_rows(rows, self.cursor, {})[0]


def new_rows(
    rows: Query, cursor: Cursor, source: Mapping[str, Any]
) -> tuple[Query, Callable[[], Any]]:
    """The new rows, and a way to ask for their lowest possible value once the run is under way.

    `source` says where the rows are from, so that the cursor is never used for others.
    """
    context, run = rows.context, rows.context.run
    users = run.memo.get("cursors", dict[str, str])
    if (user := users.setdefault(cursor.name.lower(), context.owner.name)) != context.owner.name:
        raise CheckError(f"step {user!r} also has a cursor named {cursor.name!r}")
    column, key = rows.column(cursor.column), sorted(map(rows.column, each(cursor.key)))
    kind = rows.types[column]
    if schema.family(kind) not in _ORDERED:
        wanted = "a cursor needs a number, a date, a timestamp or text"
        raise TypeMismatch(f"column {column} is {schema.type_name(kind)}, but {wanted}")
    source = {**source, "column": column.lower(), "key": ", ".join(sorted(map(str.lower, key)))}
    file = run.memo.get((context.owner, "cursor"), lambda: CursorFile(cursor.name, source, run))

    value = sql.name(column)
    usable = f"{value} IS NOT NULL"
    if schema.is_float(kind) or schema.family(kind) in ("local time", "instant"):
        usable = f"isfinite({value})"
    before, after = f"column {column} is ", ", so the cursor cannot tell whether the row is new"
    reason = f"{sql.literal(before)} || {sql.shown(value)} || {sql.literal(after)}"
    rows = rows.reject(f"CASE WHEN {usable} THEN NULL ELSE {reason} END")

    tracker = Tracker(rows, column, key, _start(cursor.start, kind), file)
    rows = rows.apply(tracker, tracker.types)
    write_with(_Storing(tracker), rows, [])
    return rows, tracker.lowest


def _start(given: Any, kind: str) -> str | None:
    """SQL for the option in the column's type."""
    if given is None or kind == schema.NOTHING:
        return None
    text = values.text_of(given) or ""
    if schema.family(kind) == "instant" and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        text += " 00:00:00Z"
    target = conversion.Column.model_construct(type=kind)
    start = conversion.from_text(sql.literal(text), target)
    if session.scalar(f"({start}) IS NULL"):
        name = schema.type_name(kind)
        raise TypeMismatch(f"the cursor's column is of type {name}, but its start is {text!r}")
    return start


@dataclass
class _Storing(Writer):
    turn = Turn.CURSORS
    counted = False

    tracker: Tracker
    content: bytes = b""
    staged: StagedFile | None = None

    def write(self, rendered: Any) -> None:
        pass

    def prepare(self) -> None:
        if position := self.tracker.reached():
            self.content = self.tracker.file.content(position)
            self.staged = stage(self.tracker.file.path, self.tracker.file.run)
            self.staged.write(self.content)
            self.staged.prepare()

    def commit(self) -> None:
        file = self.tracker.file
        if self.staged and not file.run.handover.postpone(file.path, self.content):
            self.staged.commit()

    def abort(self) -> None:
        if self.staged:
            self.staged.abort()

    def close(self) -> None:
        if self.staged:
            self.staged.close()
