"""Steps that take text apart into columns."""

from dataclasses import KW_ONLY
from typing import Any, Literal

from pydantic import Field

from rowmill.model import conversion, schema, sql
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, counted, unknown
from rowmill.model.options import ColumnName
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step
from rowmill.steps import patterns
from rowmill.steps.operands import NonEmpty

NewColumns = dict[str, Declared] | list[str]


def _declared(columns: NewColumns) -> dict[str, conversion.Column]:
    schema.ensure_distinct(columns)
    given = columns if isinstance(columns, dict) else dict.fromkeys(columns, "text")
    return {name: conversion.column(declared) for name, declared in given.items()}


def _typed_parts(rows: Query, parts: dict[str, str], columns: NewColumns) -> Query:
    """Add columns from SQL for their text."""
    texts = {name: rows.context.hidden("part") for name in parts}
    rows = rows.compute({texts[name]: f"CAST({part} AS VARCHAR)" for name, part in parts.items()})
    return rows.convert({name: (texts[name], to) for name, to in _declared(columns).items()})


@step
class Split(Transform):
    """Split text into typed columns. Missing parts are null; surplus parts reject the row.

    >>> show(Rows(size=["3x40"]) >> Split("size", "x", {"packs": "integer", "grams": "integer"}))
    size  packs  grams
    3x40  3      40
    """

    column: ColumnName
    """The text column to split."""
    delimiter: NonEmpty
    """What stands between the parts."""
    columns: NewColumns
    """A column for each part, in order, with its type if that is not text."""
    _: KW_ONLY
    regex: bool = False
    """Whether the delimiter is a regular expression."""
    trim: bool = False
    """Whether the spaces around each part are dropped."""
    surplus: Literal["reject", "drop"] = "reject"
    """With more parts than columns: whether the row is rejected, or the surplus dropped."""

    def query(self, rows: Query) -> Ports:
        column, held = rows.text_column(self.column), rows.context.hidden("parts")
        rows = rows.compute({held: split(sql.name(column), self.delimiter, self.regex, self.trim)})
        parts, most = sql.name(held), len(self.columns)
        if self.surplus == "reject":
            complaint = (
                f"{sql.described({column: column})} || ' has more than {counted(most, 'part')}'"
            )
            rows = rows.reject(f"CASE WHEN len({parts}) > {most} THEN {complaint} END")
        items = {name: f"{parts}[{place}]" for place, name in enumerate(self.columns, 1)}
        return _typed_parts(rows, items, self.columns)


def split(text: str, delimiter: str, regex: bool, trim: bool) -> str:
    """SQL for the list of a text's parts."""
    if regex:
        patterns.linear(delimiter)
    function = "string_split_regex" if regex else "string_split"
    parts = f"{function}(CAST({text} AS VARCHAR), {sql.literal(delimiter)})"
    return f"list_transform({parts}, lambda part: trim(part))" if trim else parts


@step
class ExtractRegex(Transform):
    r"""Make a column of each group of a regular expression, in RE2's syntax.

    >>> show(Rows(ref=["order A-17"]) >> ExtractRegex("ref", r"(?P<kind>\w)-(?P<n>\d+)"))
    ref         kind  n
    order A-17  A     17
    """

    column: ColumnName
    """The text column to search."""
    pattern: str
    """The expression. A group that takes no part in the match gives the empty string."""
    columns: NewColumns = Field(default_factory=list)
    """A column for each group in order, or types for groups that have names. By default, text."""
    _: KW_ONLY
    whole: bool = False
    """Whether it must match the whole value, rather than anywhere in it."""
    missing: Literal["keep", "drop", "reject"] = "keep"
    """What becomes of a row with no match. If kept, its new columns are null."""

    def query(self, rows: Query) -> Ports:
        column = rows.text_column(self.column)
        groups, columns = self._groups()
        pattern = sql.literal(rf"\A(?:{self.pattern})\z" if self.whole else self.pattern)
        text, held = f"CAST({sql.name(column)} AS VARCHAR)", rows.context.hidden("groups")
        labels = sql.literal([f"g{number}" for number in range(1, max(groups.values()) + 1)])
        extracted = f"regexp_extract({text}, {pattern}, {labels})"
        rows = rows.compute(
            {held: f"CASE WHEN regexp_matches({text}, {pattern}) THEN {extracted} END"}
        )
        found = sql.name(held)
        if self.missing == "drop":
            rows = rows.where(f"{found} IS NOT NULL")
        elif self.missing == "reject":
            mismatch = sql.literal(f" does not match {self.pattern}")
            complaint = f"{sql.described({column: column})} || {mismatch}"
            rows = rows.reject(f"CASE WHEN {found} IS NULL THEN {complaint} END")
        return _typed_parts(rows, {n: f"{found}.g{g}" for n, g in groups.items()}, columns)

    def _groups(self) -> tuple[dict[str, int], NewColumns]:
        compiled = patterns.linear(self.pattern)
        declared: dict[str, Any] = _declared(self.columns)
        if named := dict(sorted(compiled.groupindex.items(), key=lambda item: item[1])):
            for name in declared.keys() - named:
                raise CheckError(unknown("group", name, named))
            return named, dict.fromkeys(named, "text") | declared
        if not compiled.groups:
            raise CheckError("the pattern has no groups; put brackets around what is to be kept")
        if len(declared) != compiled.groups:
            groups = counted(compiled.groups, "group")
            raise CheckError(f"the pattern has {groups}, but `columns` names {len(declared)}")
        return {name: number for number, name in enumerate(declared, 1)}, declared
