"""Statements that find a table's rows by the keys of a batch, in bulk or one row at a time.

Their SQL names a column of the batch as `$column`, and one of the table as it is.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from rowmill.connectors.databases.answers import python_values
from rowmill.connectors.databases.statements import Statement
from rowmill.connectors.databases.storing import PLACE, BulkStore, Columns, Store
from rowmill.connectors.databases.targets import Table
from rowmill.model import batches


@dataclass(frozen=True)
class Matcher:
    store: Store
    table: Table
    columns: Columns
    keys: Sequence[str]
    """Those of the columns that find a row."""
    held: str
    """A name for a temporary table."""
    condition: str = ""
    """SQL that a row of the table must meet too. With one, rows are matched one at a time."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The batch's column for each `$name` in the condition."""

    @property
    def few(self) -> float:
        return float("inf") if self.condition else self.store.few

    def cells(self, row: pa.Table) -> dict[str, Any]:
        """What a statement about one row binds."""
        values = {name: self.store.cells(row[name])[0] for name in self.columns}
        return values | {name: python_values(row[own])[0] for name, own in self.arguments.items()}

    def named(self, column: str) -> str:
        """The table's column for one of the batch, as SQL."""
        return self.store.database.quoted(self.columns[column].name)

    def rounds(self, rows: pa.Table) -> Iterator["Match"]:
        """The rows in groups in which no key comes twice. Those of a key keep their order."""
        if len(rows) > self.few:
            whole = _Many(self, rows)
            if not (repeats := whole.repeats()):
                yield whole
                return
            places, later = np.array(repeats).T
            rounds = np.ones(len(rows), np.int64)
            rounds[np.searchsorted(rows[PLACE].to_numpy(), places)] = later
            rows = rows.take(batches.integers(np.argsort(rounds, kind="stable")))
            for size in np.bincount(rounds)[1:].tolist():
                yield from self.distinct(rows.slice(0, size))
                rows = rows.slice(size)
        yield from self.distinct(rows)

    def distinct(self, rows: pa.Table) -> Iterator["Match"]:
        """As `rounds`, for rows whose keys all differ."""
        if len(rows) > self.few:
            yield _Many(self, rows)
        else:
            yield from (_One(self, rows.slice(place, 1)) for place in range(len(rows)))


class Match(ABC):
    """Rows whose keys all differ. It is of use until its matcher makes the next."""

    def __init__(self, matcher: Matcher, rows: pa.Table) -> None:
        self.matcher, self.rows = matcher, rows
        self.session, self.table = matcher.store.session, matcher.table.sql
        tests = [f"{matcher.named(key)} = ${key}" for key in matcher.keys]
        self.on = " AND ".join([*tests, f"({matcher.condition}\n)"] if matcher.condition else tests)

    @abstractmethod
    def found(self, *aggregates: str) -> dict[int, tuple[Any, ...]]:
        """By the place of each row whose key is in the table: these, over the rows that have it."""

    @abstractmethod
    def _update(self, changes: str, where: str) -> None: ...

    @abstractmethod
    def delete(self) -> None: ...

    def update(self, columns: Sequence[str], only: str = "") -> None:
        changes = ", ".join(f"{self.matcher.named(each)} = ${each}" for each in columns)
        self._update(changes, f"{self.on} AND {only}" if only else self.on)


class _One(Match):
    def __init__(self, matcher: Matcher, rows: pa.Table) -> None:
        super().__init__(matcher, rows)
        self.values = matcher.cells(rows)

    def found(self, *aggregates: str) -> dict[int, tuple[Any, ...]]:
        query = f"SELECT {', '.join(['count(*)', *aggregates])} FROM {self.table} WHERE {self.on}"
        (row,) = self.session.rows(query, self.values)
        return {self.rows[PLACE][0].as_py(): row[1:]} if row[0] else {}

    def _update(self, changes: str, where: str) -> None:
        self.session.execute(f"UPDATE {self.table} SET {changes} WHERE {where}", self.values)

    def delete(self) -> None:
        self.session.execute(f"DELETE FROM {self.table} WHERE {self.on}", self.values)


class _Many(Match):
    def __init__(self, matcher: Matcher, rows: pa.Table) -> None:
        super().__init__(matcher, rows)
        assert isinstance(matcher.store, BulkStore)
        self.store = matcher.store
        self.held = self.store.hold(matcher.held, matcher.table, matcher.columns, rows)

    def _joined(self, text: str) -> str:
        return Statement(text, self.store.database.kind).replacing(str).text

    def repeats(self) -> list[tuple[Any, ...]]:
        """The place of each row whose key came before, and how often it has then come."""
        columns = self.matcher.columns
        key = ", ".join(self.store.folded(each, columns[each]) for each in self.matcher.keys)
        turn = f"row_number() OVER (PARTITION BY {key} ORDER BY {PLACE})"
        return self.session.rows(
            f"SELECT * FROM (SELECT {PLACE}, {turn} AS turn FROM {self.held}) AS q WHERE turn > 1"
        )

    def found(self, *aggregates: str) -> dict[int, tuple[Any, ...]]:
        query = f"SELECT {', '.join([PLACE, *aggregates])} FROM {self.held} JOIN {self.table} "
        query += f"ON {self.on} GROUP BY {PLACE}" if aggregates else f"ON {self.on}"
        return {row[0]: row[1:] for row in self.session.rows(self._joined(query))}

    def _update(self, changes: str, where: str) -> None:
        statement = self.store.update_joined(self.table, self.held, changes, where)
        self.session.execute(self._joined(statement))

    def delete(self) -> None:
        keys: Mapping[str, str] = {key: self.matcher.named(key) for key in self.matcher.keys}
        self.session.execute(self.store.delete_joined(self.table, self.held, keys))
