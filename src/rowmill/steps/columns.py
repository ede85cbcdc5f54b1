"""Steps that choose, name, convert and compute columns."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import ClassVar

from pydantic import Field

from rowmill.model import conversion, schema, syntax
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError
from rowmill.model.options import ColumnName, ColumnNames, Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step
from rowmill.model.syntax import Tree


@step
class Select(Transform):
    """Keep only these columns, in this order.

    >>> show(Rows(a=[1], b=[2], c=[3]) >> Select("c", "a"))
    c  a
    3  1
    """

    columns: ColumnNames
    """The columns to keep."""

    def __init__(self, columns: list[str] | str, *more: str) -> None:
        super().__init__([*each(columns), *more])

    def query(self, rows: Query) -> Ports:
        schema.ensure_distinct(each(self.columns))
        return rows.select({name: rows.column(name) for name in each(self.columns)})


@step
class Drop(Transform):
    """Remove columns.

    >>> show(Rows(a=[1], b=[2]) >> Drop("a"))
    b
    2
    """

    columns: ColumnNames
    """The columns to remove."""

    def __init__(self, columns: list[str] | str, *more: str) -> None:
        super().__init__([*each(columns), *more])

    def query(self, rows: Query) -> Ports:
        return rows.without(map(rows.column, each(self.columns)))


@step
class Move(Transform):
    """Put some columns in another place, and leave the rest in their order.

    >>> show(Rows(a=[1], b=[2], c=[3]) >> Move("c", after="a"))
    a  c  b
    1  3  2
    """

    columns: ColumnNames
    """The columns to move, in their new order."""
    _: KW_ONLY
    after: ColumnName | None = None
    """The column that they follow. By default they come first."""

    def query(self, rows: Query) -> Ports:
        moved = [rows.column(name) for name in each(self.columns)]
        schema.ensure_distinct(moved)
        others = [name for name in rows.columns if name not in moved]
        after = self.after and rows.column(self.after)
        if after in moved:
            raise CheckError(f"{after} cannot come after itself")
        place = others.index(after) + 1 if after else 0
        return rows.select([*others[:place], *moved, *others[place:]])


@step
class Rename(Transform):
    """Rename columns, each from its old name to its new one.

    >>> show(Rows(qty=[3]) >> Rename(qty="count"))
    count
    3
    """

    bare: ClassVar[bool] = True
    columns: dict[ColumnName, str]
    """The new name of each column, by its old name."""

    def __init__(self, columns: Mapping[str, str] | None = None, /, **more: str) -> None:
        super().__init__({**(columns or {}), **more})

    def query(self, rows: Query) -> Ports:
        renamed = {rows.column(old): new for old, new in self.columns.items()}
        names = [renamed.get(old, old) for old in rows.columns]
        schema.ensure_distinct(names)
        return rows.select(dict(zip(names, rows.columns, strict=True)))


@step
class Cast(Transform):
    """Change the types of columns. A value that would not arrive whole rejects its row.

    >>> cast = Rows(n=["7", "1.5"]) >> Cast(n="integer")
    >>> show(cast.rejects >> Select("reason"))
    reason
    column n: '1.5' is not an integer
    """

    bare: ClassVar[bool] = True
    columns: dict[ColumnName, Declared]
    """The new type of each column. To or from text, a format and marks may go with it."""

    def __init__(self, columns: Mapping[str, Declared] | None = None, /, **more: Declared) -> None:
        super().__init__({**(columns or {}), **more})

    def query(self, rows: Query) -> Ports:
        targets = {rows.column(name): conversion.column(to) for name, to in self.columns.items()}
        return rows.convert({name: (name, target) for name, target in targets.items()})


@step
class Derive(Transform):
    """Add or replace columns. An expression may use those before it; a failure rejects the row.

    >>> show(Rows(price=[4]) >> Derive(tax="price * 0.25", total="price + tax"))
    price  tax   total
    4      1.00  5.00
    """

    bare: ClassVar[bool] = True
    columns: dict[str, Expression]
    """An expression for each column."""

    def __init__(self, columns: Mapping[str, str] | None = None, /, **more: str) -> None:
        super().__init__({**(columns or {}), **more})

    def query(self, rows: Query) -> Ports:
        return rows.derive(self.columns)


@step
class DeriveEach(Transform):
    """Replace many columns by one expression, in which `value` stands for each of them.

    Other columns in it have the values that they came with. A failure rejects the row.

    >>> show(Rows(a=[" x"], b=[1], c=["y "]) >> DeriveEach("upper(trim(value))", types="text"))
    a  b  c
    X  1  Y
    """

    expression: Expression
    """The new value of a column."""
    _: KW_ONLY
    types: Names = Field(default_factory=list)
    """Only columns of these types. `number`, `integer`, `float` and `decimal` take any size."""
    columns: ColumnNames | None = None
    """Only these columns."""
    but: ColumnNames = Field(default_factory=list)
    """Not these columns."""

    def query(self, rows: Query) -> Ports:
        tree = syntax.parse(self.expression)
        texts = {column: _applied(tree, column) for column in self._chosen(rows)}
        return rows.derive_at_once(
            {c: rows.expression(text, f"{c} = {text}") for c, text in texts.items()}
        )

    def _chosen(self, rows: Query) -> list[str]:
        named = rows.columns if self.columns is None else map(rows.column, each(self.columns))
        left_out = {rows.column(name) for name in each(self.but)}
        tests = [_type_test(name) for name in each(self.types)]
        return [
            column
            for column in named
            if column not in left_out
            and (not tests or any(test(rows.types[column]) for test in tests))
        ]


_FAMILIES: dict[str, Callable[[str], bool]] = {
    "text": lambda kind: schema.family(kind) in (schema.TEXT, schema.NOTHING),
    "number": schema.is_number,
    "integer": schema.is_integer,
    "float": schema.is_float,
    "decimal": lambda kind: schema.scale_of(kind) is not None,
    "timestamp": lambda kind: schema.family(kind) == "local time" and kind != schema.DATE,
}


def _type_test(name: str) -> Callable[[str], bool]:
    return _FAMILIES.get(name.lower()) or schema.parse_type(name).__eq__


def _applied(expression: Tree, column: str) -> str:
    def renamed(node: Tree) -> Tree | None:
        first, *members = node.get("column_names") or [""]
        return node | {"column_names": [column, *members]} if first.lower() == "value" else None

    return syntax.render(syntax.rewrite(expression, renamed))
