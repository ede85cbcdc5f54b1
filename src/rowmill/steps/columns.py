"""Steps that choose, name, convert and compute columns."""

from collections.abc import Mapping
from typing import ClassVar

from rowmill.model import conversion, schema
from rowmill.model.conversion import Declared
from rowmill.model.options import Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step


@step
class Select(Transform):
    """Keep only these columns, in this order.

    >>> show(Rows(a=[1], b=[2], c=[3]) >> Select("c", "a"))
    c  a
    3  1
    """

    columns: Names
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

    columns: Names
    """The columns to remove."""

    def __init__(self, columns: list[str] | str, *more: str) -> None:
        super().__init__([*each(columns), *more])

    def query(self, rows: Query) -> Ports:
        return rows.without(map(rows.column, each(self.columns)))


@step
class Rename(Transform):
    """Rename columns, each from its old name to its new one.

    >>> show(Rows(qty=[3]) >> Rename(qty="count"))
    count
    3
    """

    bare: ClassVar[bool] = True
    columns: dict[str, str]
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
    columns: dict[str, Declared]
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
        return rows.derive_in_turn(self.columns)
