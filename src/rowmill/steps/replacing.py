"""Steps that put one value, or piece of text, in the place of another."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, conversion, schema, sql, values
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import ColumnName, ColumnNames, TableColumn, each
from rowmill.model.query import Query
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.steps import patterns
from rowmill.steps.operands import NonEmpty, column_of, constants


@step
class Replace(Transform):
    r"""Replace every occurrence of a text, or of a regular expression.

    >>> show(Rows(day=["31.12"]) >> Replace("day", r"(\d+)\.(\d+)", r"\2-\1", regex=True))
    day
    12-31
    """

    columns: ColumnNames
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
        replacement = self.replacement if self.regex else self.replacement.replace("\\", "\\\\")
        pattern = _checked(pattern, replacement, whole=self.whole)
        flags = "gi" if self.ignore_case else "g"
        return (
            f"regexp_replace({text}, {sql.literal(pattern)}, {sql.literal(replacement)}, '{flags}')"
        )


def _checked(pattern: str, replacement: str, *, whole: bool) -> str:
    groups = patterns.linear(pattern).groups
    for escape in re.findall(r"\\(.?)", replacement):
        if escape != "\\" and not (escape in list("0123456789") and int(escape) <= groups):
            raise CheckError(f"the replacement has \\{escape}, which is no group of {pattern}")
    return rf"\A(?:{pattern})\z" if whole else pattern


@step
class MapValues(Transform):
    """Translate the values of a column by a list of pairs.

    >>> show(Rows(size=["S", "XL"]) >> MapValues("size", {"S": "small"}))
    size
    small
    XL
    """

    column: ColumnName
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

    def validate(self) -> None:
        if self.missing == "reject" and self.default is not None:
            raise CheckError("give a `default` or missing: reject, not both")

    def query(self, rows: Query) -> Ports:
        column = rows.column(self.column)
        value, kind = sql.name(column), rows.types[column]
        olds = constants("values", self.values, kind)
        tests = [f"{value} IS NOT DISTINCT FROM {old}" for old in olds]
        if self.missing == "reject":
            listed = " OR ".join([f"{value} IS NULL", *tests])
            complaint = f"{sql.described({column: column})} || ' is not among the values'"
            rows = rows.reject(f"CASE WHEN NOT ({listed}) THEN {complaint} END")
        *results, unlisted = self._results(value, kind)
        cases = [f"WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=True)]
        cases.append(f"WHEN {value} IS NOT NULL THEN {unlisted}")
        return rows.compute({self.into or column: f"CASE {' '.join(cases)} END"})

    def _results(self, value: str, kind: str) -> list[str]:
        """SQL for each new value and lastly for that of an unlisted one, all of one type."""
        news = list(self.values.values())
        new_kind = values.infer([*news, self.default])
        if self.missing != "keep" or self.default is not None:
            return constants("values", [*news, self.default], new_kind)
        if schema.NOTHING in (kind, new_kind) or schema.family(kind) == schema.family(new_kind):
            common = schema.common_type([(self.column, kind), ("values", new_kind)])
            return [*constants("values", news, common), value]
        return [*constants("values", news, schema.TEXT), conversion.to_text(value, kind)]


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
    columns: ColumnNames
    """The text columns to change."""
    _: KW_ONLY
    find: TableColumn = "find"
    """The table's column of texts to look for. A row with none is skipped."""
    replacement: TableColumn = "replacement"
    """The table's column of what to put in their place. Null is the empty string."""
    whole: bool = False
    """Whether a text must be the whole value."""
    regex: bool = False
    """Whether the texts are regular expressions, with replacements as in `replace`."""

    def query(self, rows: Query) -> Ports:
        columns = [rows.text_column(name) for name in each(self.columns)]
        columns = [column for column in columns if rows.types[column] == schema.TEXT]
        table = rows.context.input(self.table)
        chosen = {"find": column_of(table, self.find), "put": column_of(table, self.replacement)}
        texts = {n: conversion.to_text(sql.name(c), table.types[c]) for n, c in chosen.items()}
        listed = rows.context.fetch(table.compute(texts).only({name: name for name in texts}))
        pairs = [(row["find"], row["put"] or "") for row in listed.to_pylist() if row["find"]]
        if self.regex:
            pairs = [(_checked(find, put, whole=self.whole), put) for find, put in pairs]
        replacer = _Replacer(columns, pairs, self.whole, self.regex)
        return rows.apply(replacer, columns, dict.fromkeys(columns, schema.TEXT))


@dataclass
class _Replacer(Processor):
    reach = Reach.ANY

    columns: list[str]
    pairs: list[tuple[str, str]]
    whole: bool
    regex: bool

    def process(self, batch: pa.Table) -> pa.Table:
        return batches.put(batch, {name: self._replaced(batch[name]) for name in self.columns})

    def _replaced(self, column: pa.ChunkedArray) -> pa.Array:
        encoded = batches.whole(column).dictionary_encode()
        distinct = encoded.dictionary
        for find, put in self.pairs:
            if self.regex:
                distinct = pc.replace_substring_regex(distinct, find, put)
            elif self.whole:
                distinct = pc.if_else(pc.equal(distinct, find), put, distinct)
            else:
                distinct = pc.replace_substring(distinct, find, put)
        return distinct.take(encoded.indices)
