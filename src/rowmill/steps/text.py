"""Steps that change text, or take it apart."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.model import batches, conversion, schema, sql, values
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, unknown
from rowmill.model.operations import Processor
from rowmill.model.options import Names, each
from rowmill.model.query import Query
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.steps import patterns

NonEmpty = Annotated[str, Field(min_length=1)]
NewColumns = dict[str, Declared] | list[str]


def _declared(columns: NewColumns) -> dict[str, conversion.Column]:
    given = columns if isinstance(columns, dict) else dict.fromkeys(columns, "text")
    return {name: conversion.column(declared) for name, declared in given.items()}


def _typed_parts(rows: Query, parts: dict[str, str], columns: NewColumns) -> Query:
    """Add columns from SQL for their text."""
    texts = {name: rows.context.hidden("part") for name in parts}
    rows = rows.compute({texts[name]: f"CAST({part} AS VARCHAR)" for name, part in parts.items()})
    return rows.convert({name: (texts[name], to) for name, to in _declared(columns).items()})


@step
class Replace(Transform):
    r"""Replace every occurrence of a text, or of a regular expression.

    >>> show(Rows(day=["31.12"]) >> Replace("day", r"(\d+)\.(\d+)", r"\2-\1", regex=True))
    day
    12-31
    """

    columns: Names
    """The text columns to change."""
    find: NonEmpty
    """What to look for."""
    replacement: str = ""
    """What to put in its place. With `regex`, a backslash and a digit stand for a group."""
    _: KW_ONLY
    regex: bool = False
    """Whether `find` is a regular expression, in RE2's syntax."""
    whole: bool = False
    """Whether it must match the whole value."""
    ignore_case: bool = False
    """Whether capitals and small letters match each other."""

    def query(self, rows: Query) -> Ports:
        columns = [rows.text_column(name) for name in each(self.columns)]
        return rows.compute({column: self._replaced(sql.name(column)) for column in columns})

    def _replaced(self, text: str) -> str:
        if not (self.regex or self.whole or self.ignore_case):
            return f"replace({text}, {sql.literal(self.find)}, {sql.literal(self.replacement)})"
        pattern = self.find if self.regex else patterns.escape(self.find)
        groups = patterns.linear(pattern).groups
        replacement = self.replacement if self.regex else self.replacement.replace("\\", "\\\\")
        for escape in re.findall(r"\\(.?)", replacement):
            if escape != "\\" and not (escape.isdigit() and int(escape) <= groups):
                raise CheckError(f"the replacement has \\{escape}, which is no group of {pattern}")
        pattern = rf"\A(?:{pattern})\z" if self.whole else pattern
        flags = "gi" if self.ignore_case else "g"
        return (
            f"regexp_replace({text}, {sql.literal(pattern)}, {sql.literal(replacement)}, '{flags}')"
        )


@step
class MapValues(Transform):
    """Translate the values of a column by a list of pairs.

    >>> show(Rows(size=["S", "XL"]) >> MapValues("size", {"S": "small"}))
    size
    small
    XL
    """

    column: str
    """The column to translate."""
    values: dict[Any, Any]
    """The new value for each old one. Either may be null."""
    _: KW_ONLY
    into: str | None = None
    """A column for the result, if not the same one."""
    missing: Literal["keep", "default", "reject"] = "keep"
    """What becomes of a value that is not listed. Null stays null unless it is listed."""
    default: Any = None
    """The result for a value that is not listed. Giving one implies `missing: default`."""

    def query(self, rows: Query) -> Ports:
        column = rows.column(self.column)
        value, kind = sql.name(column), rows.types[column]
        keeps = self.missing == "keep" and self.default is None
        kind_of_results = values.infer([*self.values.values(), self.default])
        kept = value
        if keeps and schema.NOTHING not in (kind, kind_of_results):
            if schema.family(kind) == schema.family(kind_of_results):
                kind_of_results = schema.common_type([("", kind), ("", kind_of_results)])
            else:
                kind_of_results, kept = schema.TEXT, conversion.to_text(value, kind)
        tests = [f"{value} IS NOT DISTINCT FROM {old}" for old in _literals(self.values, kind)]
        *results, default = _literals([*self.values.values(), self.default], kind_of_results)
        if self.missing == "reject":
            listed = " OR ".join([f"{value} IS NULL", *tests])
            complaint = f"{sql.described({column: column})} || ' is not among the values'"
            rows = rows.reject(f"CASE WHEN NOT ({listed}) THEN {complaint} END")
        cases = [f"WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=True)]
        cases.append(f"WHEN {value} IS NULL THEN NULL")
        mapped = f"CASE {' '.join(cases)} ELSE {kept if keeps else default} END"
        return rows.compute({self.into or column: mapped})


def _literals(given: Any, kind: str) -> list[str]:
    if kind == schema.NOTHING:
        return [sql.literal(None if each is None else values.text_of(each)) for each in given]
    column, reasons = values.typed("values", list(given), conversion.column(schema.type_name(kind)))
    if reason := next(filter(None, reasons.to_pylist()), None):
        raise CheckError(reason.removeprefix("column "))
    return [f"CAST({sql.literal(each)} AS {kind})" for each in column.to_pylist()]


@step
class ReplaceFromList(Transform):
    """Make each of a table's replacements in turn, so a later one sees the result of those before.

    >>> short = Rows(find=["Street", "North"], replacement=["St", "N"])
    >>> show(Rows(address=["1 North Street"]) >> ReplaceFromList(short, "address"))
    address
    1 N St
    """

    table: Input
    """The stream of replacements."""
    columns: Names
    """The text columns to change."""
    _: KW_ONLY
    find: str = "find"
    """The table's column of texts to look for. A row with none is skipped."""
    replacement: str = "replacement"
    """The table's column of what to put in their place. Null is the empty string."""
    whole: bool = False
    """Whether a text must be the whole value."""

    def query(self, rows: Query) -> Ports:
        columns = [rows.text_column(name) for name in each(self.columns)]
        columns = [column for column in columns if rows.types[column] == schema.TEXT]
        table = rows.context.input(self.table)
        chosen = {"find": table.column(self.find), "put": table.column(self.replacement)}
        texts = {n: conversion.to_text(sql.name(c), table.types[c]) for n, c in chosen.items()}
        listed = rows.context.fetch(table.compute(texts).only({name: name for name in texts}))
        pairs = [(row["find"], row["put"] or "") for row in listed.to_pylist() if row["find"]]
        replacer = _Replacer(columns, pairs, self.whole)
        return rows.apply(replacer, columns, dict.fromkeys(columns, schema.TEXT))


@dataclass
class _Replacer(Processor):
    columns: list[str]
    pairs: list[tuple[str, str]]
    whole: bool

    def process(self, batch: pa.Table) -> pa.Table:
        return batches.put(batch, {name: self._replaced(batch[name]) for name in self.columns})

    def _replaced(self, column: pa.ChunkedArray) -> pa.Array:
        encoded = batches.whole(column).dictionary_encode()
        distinct = encoded.dictionary
        for find, put in self.pairs:
            if self.whole:
                distinct = pc.if_else(pc.equal(distinct, find), put, distinct)
            else:
                distinct = pc.replace_substring(distinct, find, put)
        return distinct.take(encoded.indices)


@step
class Split(Transform):
    """Split text into typed columns. Missing parts are null; surplus parts reject the row.

    >>> show(Rows(size=["3x40"]) >> Split("size", "x", {"packs": "integer", "grams": "integer"}))
    size  packs  grams
    3x40  3      40
    """

    column: str
    """The text column to split."""
    separator: NonEmpty
    """What stands between the parts."""
    columns: NewColumns
    """A column for each part, in order, with its type if that is not text."""
    _: KW_ONLY
    regex: bool = False
    """Whether the separator is a regular expression."""
    trim: bool = False
    """Whether the spaces around each part are dropped."""
    surplus: Literal["reject", "drop"] = "reject"
    """What becomes of a value with more parts than columns: its row rejected, or the rest dropped."""

    def query(self, rows: Query) -> Ports:
        column, held = rows.text_column(self.column), rows.context.hidden("parts")
        rows = rows.compute({held: split(sql.name(column), self.separator, self.regex, self.trim)})
        parts, most = sql.name(held), len(self.columns)
        if self.surplus == "reject":
            complaint = f"{sql.described({column: column})} || ' has more than {most} parts'"
            rows = rows.reject(f"CASE WHEN len({parts}) > {most} THEN {complaint} END")
        items = {name: f"{parts}[{place}]" for place, name in enumerate(self.columns, 1)}
        return _typed_parts(rows, items, self.columns)


def split(text: str, separator: str, regex: bool, trim: bool) -> str:
    """SQL for the list of a text's parts."""
    if regex:
        patterns.linear(separator)
    function = "string_split_regex" if regex else "string_split"
    parts = f"{function}(CAST({text} AS VARCHAR), {sql.literal(separator)})"
    return f"list_transform({parts}, lambda part: trim(part))" if trim else parts


@step
class ExtractRegex(Transform):
    r"""Make a column of each group of a regular expression, in RE2's syntax.

    >>> show(Rows(ref=["order A-17"]) >> ExtractRegex("ref", r"(?P<kind>\w)-(?P<n>\d+)"))
    ref         kind  n
    order A-17  A     17
    """

    column: str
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
        if not declared or len(declared) != compiled.groups:
            raise CheckError(
                f"the pattern has {compiled.groups} groups, but `columns` names {len(declared)}"
            )
        return {name: number for number, name in enumerate(declared, 1)}, declared
