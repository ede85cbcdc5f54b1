"""Steps that turn one row into several, or several into one."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.model import batches, conversion, schema, sql, values
from rowmill.model.errors import CheckError, RunError, TypeMismatch
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import ColumnName, ColumnNames, Names, each
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN
from rowmill.model.step import Ports, Transform, step
from rowmill.steps.aggregates import require_aggregate
from rowmill.steps.grouping import grouped
from rowmill.steps.operands import NonEmpty, constants
from rowmill.steps.order import turns
from rowmill.steps.splitting import split

MAX_PIVOT_COLUMNS = 2000
_Turned = list[tuple[str, list[str | None]]]


@step
class Normalize(Transform):
    """Turn a delimited value, a list or a JSON array into one row for each item.

    A row with null, or with no items, stays as one row with null.

    >>> show(Rows(cards=["a,b"]) >> Normalize("cards", ","))
    cards
    a
    b
    """

    column: ColumnName
    """The column to take apart."""
    delimiter: NonEmpty = ","
    """What stands between the items of text."""
    _: KW_ONLY
    regex: bool = False
    """Whether the delimiter is a regular expression."""
    trim: bool = False
    """Whether the spaces around each item of text are dropped."""
    skip_empty: bool = False
    """Whether empty items of text are left out."""

    def query(self, rows: Query) -> Ports:
        column = rows.column(self.column)
        items, kind = sql.name(column), rows.types[column]
        if kind == schema.JSON:
            is_array = f"json_type({items}) = 'ARRAY'"
            items = f"CASE WHEN {is_array} THEN CAST({items} AS JSON[]) ELSE [{items}] END"
        elif not kind.endswith("]"):
            if schema.is_nested(kind):
                raise TypeMismatch(f"column {column} has no items; use an extract_json step")
            items = split(conversion.to_text(items, kind), self.delimiter, self.regex, self.trim)
            if self.skip_empty:
                items = f"list_filter({items}, lambda item: item <> '')"
        return _exploded(rows, f"list_resize({items}, greatest(len({items}), 1))", column, pad=True)


def _exploded(rows: Query, items: str, column: str, *, pad: bool = False) -> Query:
    held = rows.context.hidden("items")
    rows = rows.compute({held: items})
    if pad:
        rows = rows.compute({held: f"coalesce({sql.name(held)}, [NULL])"})
    adds = {column: rows.types[held].removesuffix("[]")}
    return rows.apply(_Exploder(held, column), [held], adds, (c for c in rows.types if c != held))


@dataclass
class _Exploder(Processor):
    reach = Reach.ANY

    items: str
    column: str

    def process(self, batch: pa.Table) -> pa.Table:
        lists = batches.whole(batch[self.items])
        repeated = batches.pick(batch.drop_columns(self.items), pc.list_parent_indices(lists))
        return batches.put(repeated, {self.column: lists.flatten()})


@step
class Denormalize(Transform):
    """Join the values of a column into one delimited text for each group. Nulls are left out.

    >>> show(Rows(player=["p", "p"], cards=["a", "b"]) >> Denormalize("cards"))
    player  cards
    p       a,b
    """

    columns: ColumnNames
    """The columns whose values are joined."""
    delimiter: str = ","
    """What to put between the values."""
    _: KW_ONLY
    by: ColumnNames | None = None
    """The columns that make a group. By default all the others."""
    distinct: bool = False
    """Whether a value is kept only the first time that it comes in its group."""

    def query(self, rows: Query) -> Ports:
        columns = [rows.column(name) for name in each(self.columns)]
        others = [name for name in rows.columns if name not in columns]
        by = others if self.by is None else [rows.column(name) for name in each(self.by)]
        order = [name for name in rows.columns if name in (*columns, *by)]
        rows = rows.compute({c: conversion.to_text(sql.name(c), rows.types[c]) for c in columns})
        rows = grouped(rows, by, {column: f"list({sql.name(column)})" for column in columns})
        return rows.compute({column: self._joined(column) for column in columns}).select(order)

    def _joined(self, column: str) -> str:
        items = sql.name(column)
        if self.distinct:
            first = f"list_position({items}, {HIDDEN}item) = {HIDDEN}place"
            items = f"list_filter({items}, lambda {HIDDEN}item, {HIDDEN}place: {first})"
        return f"list_aggregate({items}, 'string_agg', {sql.literal(self.delimiter)})"


@step
class Pivot(Transform):
    """Turn the values of one column into columns, in the order they first appear.

    >>> sales = Rows(item=["nuts", "nuts"], month=["jan", "feb"], sold=[3, 5])
    >>> show(sales >> Pivot("month", "sold"))
    item  jan  feb
    nuts  3    5
    """

    key: ColumnName
    """The column whose values name the new columns."""
    value: ColumnName
    """The column whose values fill them."""
    _: KW_ONLY
    by: ColumnNames | None = None
    """The columns that make a row. By default all the others."""
    aggregate: str | None = None
    """A function such as `sum`, for several values in one cell. Without it they are an error."""
    columns: list[Any] | None = None
    """The keys to expect; any other rejects its row. With them, later steps are checked at once."""

    def query(self, rows: Query) -> Ports:
        require_aggregate(self.aggregate or "first")
        key, value = rows.column(self.key), rows.column(self.value)
        others = [name for name in rows.columns if name not in (key, value)]
        by = others if self.by is None else [rows.column(name) for name in each(self.by)]
        label = rows.context.hidden("label")
        rows = rows.compute({label: self._label(sql.name(key), rows.types[key])})
        if self.columns is None:
            names = self._found(rows, label)
        else:
            names = self._expected()
            complaint = f"{sql.described({key: key})} || ' is not among the columns'"
            listed = f"list_contains({sql.literal(names)}, {sql.name(label)})"
            rows = rows.reject(f"CASE WHEN NOT {listed} THEN {complaint} END")
        schema.ensure_distinct([*by, *names])
        if self.aggregate is None:
            rows = _one_for_each_cell(rows, by, key, label)
        call = f"{sql.name(self.aggregate or 'first')}({sql.name(value)})"
        cells = {n: f"{call} FILTER ({sql.name(label)} = {sql.literal(n)})" for n in names}
        return grouped(rows, by, cells)

    def _expected(self) -> list[str]:
        return [values.text_of(name) or "null" for name in self.columns or []]

    def _label(self, key: str, kind: str) -> str:
        """SQL for the name of a row's column. An expected 1.5 is also the key 1.50."""
        text = f"coalesce(nullif(CAST({conversion.to_text(key, kind)} AS VARCHAR), ''), 'null')"
        names = [name for name in self._expected() if name != "null"]
        if not (names and schema.is_number(kind)):
            return text
        pairs = zip(constants("columns", names, kind), names, strict=True)
        cases = " ".join(f"WHEN {number} THEN {sql.literal(name)}" for number, name in pairs)
        return f"CASE {key} {cases} ELSE {text} END"

    def _found(self, rows: Query, label: str) -> list[str]:
        rows.context.require_data()
        labels = grouped(rows, [label], {})
        found = rows.context.fetch_small(labels, MAX_PIVOT_COLUMNS, keeping=rows)
        if found is None:
            raise RunError(
                f"{self.key} has more than {MAX_PIVOT_COLUMNS:,} values to make columns of"
            )
        return list(found[label].to_pylist())


def _one_for_each_cell(rows: Query, by: list[str], key: str, label: str) -> Query:
    rows, turn = turns(rows, [*by, label])
    complaint = f"'a second value for ' || {sql.described({name: name for name in [*by, key]})}"
    advice = "set `aggregate` to a function such as sum or first"
    return rows.fail(f"CASE WHEN {turn} > 1 THEN {complaint} END", advice)


@step
class Unpivot(Transform):
    """Turn columns into rows of a name and a value.

    >>> show(Rows(item=["nuts"], jan=[3], feb=[5]) >> Unpivot(by="item", key="month", value="sold"))
    item  month  sold
    nuts  jan    3
    nuts  feb    5
    """

    columns: dict[str, list[str | None] | str] | ColumnNames = Field(default_factory=list)
    """The columns to turn. By default all but those in `by`. A mapping gives each key its column,
    or with several `value`s, a column or null for each of them."""
    _: KW_ONLY
    by: ColumnNames | None = None
    """The columns to repeat on each row. By default all the others."""
    key: str = "key"
    """The new column for each turned column's name."""
    value: Names = "value"
    """The new column for its value."""
    skip_nulls: bool = False
    """Whether nulls alone give no row."""

    def query(self, rows: Query) -> Ports:
        turned, names = self._turned(rows), each(self.value)
        used = {column for _, columns in turned for column in columns}
        rest = [name for name in rows.columns if name not in used]
        by = rest if self.by is None else [rows.column(name) for name in each(self.by)]
        schema.ensure_distinct([*by, self.key, *names])
        pair = rows.context.hidden("pair")
        rows = _exploded(rows, _pairs(rows, turned), pair).select(by)
        cells = {name: f"{pair}.value_{place}" for place, name in enumerate(names)}
        if self.skip_nulls:
            rows = rows.where(" OR ".join(f"{cell} IS NOT NULL" for cell in cells.values()))
        return rows.compute({self.key: f"{pair}.key", **cells})

    def _turned(self, rows: Query) -> _Turned:
        """Each key, with its column for each value."""
        if isinstance(self.columns, dict):
            given = [(key, [c] if isinstance(c, str) else c) for key, c in self.columns.items()]
            turned = [(key, [c and rows.column(c) for c in columns]) for key, columns in given]
        elif self.columns or self.by is not None:
            by = [rows.column(name) for name in each(self.by or [])]
            named = each(self.columns) or [name for name in rows.columns if name not in by]
            turned = [(column, [column]) for column in map(rows.column, named)]
        else:
            raise CheckError("set `columns` to those to turn, or `by` to those to keep")
        if not turned:
            raise CheckError("no column is left to turn")
        for key, columns in turned:
            if len(columns) != len(each(self.value)) or not columns:
                raise CheckError(f"the key {key!r} needs one column for each `value`")
        return turned


def _pairs(rows: Query, turned: _Turned) -> str:
    """SQL for a list of each key with its values."""
    kinds = [
        schema.common_type((name, rows.types[name]) for name in sources if name)
        for sources in zip(*(columns for _, columns in turned), strict=True)
    ]

    def pair(key: str, columns: list[str | None]) -> str:
        cells = (
            f"'value_{place}': CAST({sql.name(name) if name else 'NULL'} AS {kinds[place]})"
            for place, name in enumerate(columns)
        )
        return f"{{'key': {sql.literal(key)}, {', '.join(cells)}}}"

    return f"[{', '.join(pair(*each) for each in turned)}]"
