"""Results from a DuckDB file, which come as Arrow already."""

from collections.abc import Generator, Sequence
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Chunk, Fetcher, Values
from rowmill.connectors.databases.fields import Field, table_of
from rowmill.connectors.databases.statements import Statement
from rowmill.model import batches, schema, sql
from rowmill.model import session as engine
from rowmill.model.session import Types
from rowmill.model.stopping import heeding_signals

_AS_TEXT = ("UUID", "UHUGEINT", "BIT", "BIGNUM", "VARIANT", "TIME WITH TIME ZONE", "GEOMETRY")


class FromDuckDb(Fetcher):
    keys_at_a_time = 10_000

    def describe(self, session: Session, given: Values, types: Types) -> list[Field]:
        text = self._filled(self.typed(self.query, types), {**given, **dict.fromkeys(types)})
        with session.waiting():
            if session.raw.extract_statements(text)[0].type.name != "SELECT":
                return []
            found = session.raw.sql(text)
            kinds = zip(found.columns, map(str, found.types), strict=True)
        return [Field(name, _usable(kind), kind) for name, kind in kinds]

    def select(self, fields: Sequence[Field], where: str = "", limit: int | None = None) -> str:
        columns = ", ".join(f"CAST({each.alias} AS {each.kind})" for each in fields)
        return self.around(columns or "NULL", where, limit)

    def operand(self, of: Field) -> str:
        return of.alias if of.own == of.stored else f"CAST({of.alias} AS {of.stored})"

    def at_least(self, of: Field, lowest: Any) -> tuple[str, Any] | None:
        if of.stored == of.target.kind == schema.TEXT:
            return f"encode({self.operand(of)}) >= encode($rowmill_lowest)", lowest
        return super().at_least(of, lowest)

    def among(self, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> str:
        rows = ", ".join(f"({', '.join(key)})" for key in keys)
        return f"({', '.join(columns)}) IN (FROM (VALUES {rows}))"

    def typed(self, text: str, types: Types) -> str:
        def cast(name: str) -> str:
            return f"CAST(${name} AS {types[name]})" if name in types else f"${name}"

        return Statement(text, "duckdb").replacing(cast).text

    def chunks(
        self, session: Session, text: str, given: Values, rows: int
    ) -> Generator[Chunk, None, None]:
        with session.waiting():
            result = session.raw.sql(self._filled(text, given))
            reader = heeding_signals(lambda: result.to_arrow_reader(rows), session.interrupt)
        with reader:
            while True:
                with session.waiting():
                    try:
                        batch = heeding_signals(lambda: next(reader, None), session.interrupt)
                    except OSError as error:  # Arrow passes DuckDB's errors on as this.
                        raise session.driver.module.Error(str(error)) from error
                if batch is None:
                    return
                yield batch

    def table(self, chunks: Sequence[Chunk], fields: Sequence[Field]) -> pa.Table:
        columns = (
            pa.chunked_array([chunk.column(n) for chunk in chunks], engine.arrow_type(each.kind))
            for n, each in enumerate(fields)
        )
        cells = ((batches.whole(column), None) for column in columns)
        return table_of(sum(map(len, chunks)), zip(fields, cells, strict=True))

    def _filled(self, text: str, given: Values) -> str:
        """With parameters DuckDB would compute the whole result at once, so values are quoted."""
        return Statement(text, "duckdb").replacing(lambda name: sql.literal(given[name])).text


def _usable(kind: str) -> str:
    if kind == "HUGEINT":
        return "DECIMAL(38,0)"
    if kind in ("TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "UINTEGER"):
        return schema.INTEGER
    return (
        schema.TEXT if kind in _AS_TEXT or (kind.startswith("ENUM") and kind[-1] == ")") else kind
    )
