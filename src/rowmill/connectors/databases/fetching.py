"""How the result of a query becomes Arrow. This is the way for any DB-API driver."""

import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from itertools import accumulate, chain, count, pairwise
from operator import length_hint
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fields import Cells, Field, Guess, table_of
from rowmill.connectors.databases.statements import Statement, tokens
from rowmill.connectors.databases.transactions import Transaction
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
_READING = ("SELECT", "WITH", "(", "VALUES", "TABLE", "FROM", "SHOW", "PIVOT", "UNPIVOT")
_LIMITS = r"(?<!\. )(?<!AS )\bLIMIT\b(?! ALL)|\bFETCH (FIRST|NEXT)\b|^SELECT (DISTINCT )?TOP [\d)]"
_FOR_CHANGES = "the `sql` task runs other statements"


@dataclass(frozen=True)
class Naming:
    """What the columns of a result are called, and which of them are taken as text."""

    number_from: int = 2
    given: Sequence[str] = ()
    verbatim: Sequence[str] = ()

    def names(self, own: Sequence[str]) -> list[str]:
        return result_names([*self.given[: len(own)], *own[len(self.given) :]], self.number_from)

    def texts(self, names: Sequence[str]) -> set[str]:
        return {schema.require(name, [*names, *self.given]) for name in self.verbatim}


class Fetcher:
    """One query. It is described once, and can then be run in any session of its database."""

    keys_at_a_time = 500
    """How many values a lookup may bind to one query."""

    def __init__(self, database: Database, query: str) -> None:
        self.database = database
        self.query = single_query(query, database.kind)
        self.clauses = dict(Statement(self.query, database.kind).outermost())
        """Where each word outside all brackets last stands."""
        self.fields: list[Field] = []
        self.lent: Transaction | None = None
        """The flow's transaction, if the query is to see what the flow has written."""

    def session(self) -> AbstractContextManager[Session]:
        return self.lent.reading() if self.lent else Session(self.database)

    @property
    def limited(self) -> bool:
        """Whether the query gives only so many of its rows."""
        text = " ".join(word for word, _ in Statement(self.query, self.database.kind).outermost())
        return bool(re.search(_LIMITS, text))

    @property
    def ordered(self) -> bool:
        """Whether the query sorts its rows. A join, as a long IN may become, would mix them up."""
        return "ORDER" in self.clauses

    def learn(
        self,
        session: Session,
        given: Values,
        types: Types,
        declared: Mapping[str, Declared],
        naming: Naming,
    ) -> None:
        """Find the fields. `types` is for the `$names` whose values will come from rows."""
        found = self.describe(session, given, types)
        if not found:
            raise CheckError(f"the query gives no columns; {_FOR_CHANGES}")
        names = naming.names([each.name for each in found])
        texts = naming.texts(names)
        targets = {schema.require(name, names): column(kind) for name, kind in declared.items()}
        for place, (name, each) in enumerate(zip(names, found, strict=True)):
            if name in targets:
                each = replace(each, declared=targets[name], guess=None)
            elif name in texts:
                each = self.verbatim(replace(each, guess=None))
            self.fields.append(replace(each, name=name, place=place))

    def verbatim(self, of: Field) -> Field:
        return replace(of, declared=column("text"))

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

    def key(self, of: Field, kind: str) -> tuple[str, str]:
        """What a lookup compares: SQL for the field, and for a `kind` of value, given as `{}`."""
        return self.operand(of), "{}"

    def compares_exactly(self, of: Field) -> bool:
        """False if a collation may take different values for equal."""
        return of.kind != schema.TEXT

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

    def chunks(
        self, session: Session, text: str, given: Values, rows: int
    ) -> Generator[Chunk, None, None]:
        """The result, about this many rows at a time, or fewer if they are long."""
        yield from self.fetched(session, session.execute(text, given), rows)

    def first(
        self, session: Session, text: str, given: Values, limit: int | None
    ) -> Generator[Chunk, None, None]:
        """As `chunks`, up to the one with which there are `limit` rows."""
        seen, most = 0, self.database.run.batch_rows
        with closing(self.chunks(session, text, given, min(limit or most, most))) as chunks:
            for chunk in chunks:
                if not limit or seen < limit:
                    yield chunk
                seen += len(chunk)
                # A session that goes on must have its result read to the end.
                if limit and seen >= limit and not session.writes:
                    return

    def fetched(self, session: Session, cursor: Any, rows: int) -> Generator[Chunk, None, None]:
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
        with closing(
            self.first(session, self.select(fields, where, limit), given, limit)
        ) as chunks:
            return sum(len(self.table([chunk], fields)) for chunk in chunks)


def result_names(names: Sequence[str], first: int) -> list[str]:
    """The names, with numbers from `first` after those that came before."""
    taken, seen, numbered = {name.lower() for name in names}, set[str](), []
    for name in names:
        if name and name.lower() in seen:
            name = next(n for i in count(first) if (n := f"{name}_{i}").lower() not in taken | seen)
        seen.add(name.lower())
        numbered.append(name)
    return numbered_apart(numbered)


def single_query(query: str, kind: str) -> str:
    """The query without a semicolon at its end, so that it can stand within another."""
    pieces = list(tokens(query, kind))
    end = next((n for n, (_, piece) in enumerate(pieces) if piece == ";"), len(pieces))
    if any(role != "space" and piece != ";" for role, piece in pieces[end:]):
        raise CheckError("give one query; the `sql` task runs several statements")
    words = [piece.upper() for role, piece in pieces[:end] if role != "space"]
    if not words:
        raise CheckError("the query is empty")
    depths = list(accumulate({"(": 1, ")": -1}.get(word, 0) for word in words))
    if min(depths) < 0 or depths[-1]:
        raise CheckError("the brackets of the query do not pair up")
    # Some databases cannot describe a statement without running it, even in a mere check.
    if words[0] not in _READING:
        raise CheckError(f"a query starts with SELECT or WITH, not {words[0]}; {_FOR_CHANGES}")
    if any(word == "INTO" and before not in (".", "AS") for before, word in pairwise(words)):
        raise CheckError(f"a query only reads, so it has no INTO; {_FOR_CHANGES}")
    return "".join(piece for _, piece in pieces[:end])
