"""How the result of a query becomes Arrow. This is the way for any DB-API driver."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from operator import length_hint
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fields import Cells, Field, Guess, table_of
from rowmill.connectors.databases.statements import Statement, tokens
from rowmill.connectors.file_source import numbered_apart
from rowmill.model import schema, values
from rowmill.model.conversion import Declared, column
from rowmill.model.errors import CheckError, RunError
from rowmill.model.session import Types

Values = Mapping[str, Any]
Chunk = Any
"""Some rows as they came from the driver. `len` counts them."""

_ROWS_AT_A_TIME = 64
_BYTES_A_CELL = 32


class Fetcher:
    """One query. It is described once, and can then be run in any session of its database."""

    keys_at_a_time = 500
    """How many values a lookup may bind to one query."""

    def __init__(self, database: Database, query: str) -> None:
        self.database = database
        self.query = _single(query, database.kind)
        self.fields: list[Field] = []

    def learn(
        self, session: Session, given: Values, types: Types, declared: Mapping[str, Declared]
    ) -> None:
        """Find the fields. `types` is for the `$names` whose values will come from rows."""
        found = self.describe(session, given, types)
        if not found:
            raise CheckError("the query gives no columns; the `sql` task runs other statements")
        names = numbered_apart([each.name for each in found])
        targets = {schema.require(name, names): column(kind) for name, kind in declared.items()}
        for place, (name, each) in enumerate(zip(names, found, strict=True)):
            if name in targets:
                each = replace(each, declared=targets[name], guess=None)
            self.fields.append(replace(each, name=name, place=place))

    def describe(self, session: Session, given: Values, types: Types) -> list[Field]:
        cursor = session.execute(self.query, {**given, **dict.fromkeys(types)})
        self._names = [each[0] for each in cursor.description or ()]
        # Oracle gives a name in capitals unless it was quoted, and `quoted` takes it back.
        folds = self.database.kind == "oracle"
        names = [name.lower() if folds and name.isupper() else name for name in self._names]
        return [Field(name, None, guess=Guess(decimal=False)) for name in names]

    def select(self, fields: Sequence[Field], where: str = "", limit: int | None = None) -> str:
        """SQL for at least these fields of the rows that meet a condition. `limit` is a hint."""
        return f"SELECT * FROM (\n{self.query}\n) q WHERE {where}" if where else self.query

    def around(self, columns: str, where: str, limit: int | None, ending: str = "") -> str:
        """A query over the user's, which knows each field by its alias."""
        aliases = ", ".join(each.alias for each in self.fields)
        return (
            f"WITH rowmill_rows ({aliases}) AS (\n{self.query}{ending}\n) "
            f"SELECT {columns} FROM rowmill_rows"
            + (f" WHERE {where}" if where else "")
            + (f" LIMIT {limit}" if limit else "")
        )

    def operand(self, of: Field) -> str:
        """How a condition names a field."""
        return self.database.quoted(self._names[of.place])

    def at_least(self, of: Field, lowest: Any) -> tuple[str, Any] | None:
        """A condition on `$rowmill_lowest`, and its value, that no row from `lowest` on fails.

        None where the database might order the values otherwise than rowmill does.
        """
        own = of.guess.kind if of.guess else of.stored or schema.TEXT
        alike = schema.family(own) == schema.family(of.target.kind) != schema.TEXT
        return (f"{self.operand(of)} >= $rowmill_lowest", lowest) if alike else None

    def key(self, of: Field) -> tuple[str, str]:
        """What a lookup compares: SQL for the field, and for a value that stands as `{}`."""
        return self.operand(of), "{}"

    def can_hold(self, of: Field, value: Any) -> bool:
        """False for a key that no row can have, and that the database would refuse to look for."""
        return True

    def among(self, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> str:
        """A condition that holds for the rows with any of these keys, of two columns or more."""
        pairs = (zip(columns, key, strict=True) for key in keys)
        return " OR ".join(" AND ".join(f"{c} = {v}" for c, v in pair) for pair in pairs)

    def typed(self, text: str, types: Types) -> str:
        """The SQL with a type for each of these `$names`, where a value alone would not tell it."""
        return text

    def start(self, session: Session, text: str, given: Values) -> Any:
        return session.execute(text, given)

    def chunks(
        self, session: Session, text: str, given: Values, rows: int
    ) -> Generator[Chunk, None, None]:
        """The result, about this many rows at a time, or fewer if they are long."""
        cursor = self.start(session, text, given)
        if len(cursor.description or ()) != len(self.fields):
            raise RunError("the columns of the query have changed since the run began")
        more = True
        while more:
            chunk: list[Any] = []
            room = self.database.run.batch_bytes * 2
            with session.waiting():
                while more and len(chunk) < rows and room > 0:
                    chunk += (piece := cursor.fetchmany(min(_ROWS_AT_A_TIME, rows - len(chunk))))
                    room -= sum(map(length_hint, chain.from_iterable(piece)))
                    room -= len(piece) * len(self.fields) * _BYTES_A_CELL
                    more = bool(piece)
            if chunk:
                yield chunk

    def table(self, chunks: Sequence[Chunk], fields: Sequence[Field]) -> pa.Table:
        """Chunks of `select(fields)` as a table: see `table_of`."""
        rows = list(chain.from_iterable(chunks))
        columns = ((each, [row[each.place] for row in rows]) for each in fields)
        return table_of(len(rows), ((each, self.cells(each, cells)) for each, cells in columns))

    def cells(self, of: Field, cells: list[Any]) -> Cells:
        if of.guess:
            of.guess.add(cells)
        return values.texts(cells, of.declared or column("text")), None

    def survey(self, session: Session, given: Values, where: str, limit: int | None) -> int:
        """Let the guesses see the first rows, or all of them, and say how many they saw."""
        fields = [each for each in self.fields if each.guess]
        text, seen = self.select(fields, where, limit), 0
        rows = limit or self.database.run.batch_rows
        with closing(self.chunks(session, text, given, rows)) as chunks:
            for chunk in chunks:
                seen += len(self.table([chunk], fields))
                if limit and seen >= limit:
                    break
        return seen


def _single(query: str, kind: str) -> str:
    """The query without a semicolon at its end, so that it can stand within another."""
    end = next((start for word, start in Statement(query, kind).outermost() if word == ";"), None)
    if end is not None and any(r != "space" and p != ";" for r, p in tokens(query[end:], kind)):
        raise CheckError("give one query; the `sql` task runs several statements")
    if all(role == "space" for role, _ in tokens(query[:end], kind)):
        raise CheckError("the query is empty")
    return query[:end]
