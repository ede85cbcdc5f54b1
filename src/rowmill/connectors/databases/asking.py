"""What the steps that read a database share: from their options to a query with known fields."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePath

from rowmill.connectors.databases import advice
from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import DatabaseError, checking
from rowmill.connectors.databases.fetching import Fetcher, Naming, Values
from rowmill.connectors.databases.fields import Field
from rowmill.connectors.databases.from_duckdb import FromDuckDb
from rowmill.connectors.databases.from_sqlite import FromSqlite
from rowmill.connectors.databases.transactions import Transaction
from rowmill.model import schema
from rowmill.model.conversion import Column, Declared
from rowmill.model.errors import CheckError, unknown
from rowmill.model.options import Count, Expression
from rowmill.model.params import Secret
from rowmill.model.query import StepContext
from rowmill.model.session import Types
from rowmill.model.structure import value_of

Limit = Count | Expression


def limit_of(limit: Limit | None, context: StepContext) -> int | None:
    value = value_of(limit, context.bindings) if isinstance(limit, str) else limit
    if value is None or (type(value) is int and value >= 0):
        return value
    raise CheckError(f"limit: it should be a whole number of 0 or more, not {value!r}")


def query_of(database: Database, query: str | None, table: str | None) -> str:
    if (query is None) == (table is None):
        raise CheckError("give either `sql` or a `table`")
    if query and re.fullmatch(r"[\w.]+", query):
        raise CheckError(f"{query!r} is no query; to read a table, give it as `table`")
    if table and re.match(r"(?is)\s*(select|with)\s.*\bfrom\s", table):
        raise CheckError("the `table` is a query; give it as `sql`")
    return query if query is not None else f"SELECT * FROM {database.table(table or '')}"


def parameters(names: Iterable[str], context: StepContext, columns: Collection[str] = ()) -> Values:
    """The flow's parameter for each `$name`."""
    known, found = context.bindings.params, {}
    for name in names:
        if (spelt := schema.find(name, known)) is None:
            choice = [*columns, *known]
            raise CheckError(
                unknown("column or parameter" if columns else "parameter", name, choice)
            )
        value = known[spelt]
        found[name] = str(value) if isinstance(value, PurePath | Secret) else value
    return found


def described(
    database: Database,
    query: str,
    given: Values,
    types: Types,
    declared: Mapping[str, Declared],
    context: StepContext,
    *,
    table: str | None = None,
    columns: Collection[str] = (),
    lent: Transaction | None = None,
    naming: Naming | None = None,
) -> Fetcher:
    """The query with its fields. The database is asked once in a run.

    `table` is what the query was made from, and `columns` are those that `$names` may mean.
    """

    def describe() -> Fetcher:
        context.run.memo.get("databases read", list[Database]).append(database)
        fetcher = _fetcher_class(database.kind)(database, query)
        fetcher.lent = lent
        with checking(), fetcher.session() as session:
            try:
                fetcher.learn(session, given, types, declared, naming or Naming())
            except DatabaseError as error:
                if not error.lost:
                    missing = table if error.absent else None
                    error.cause += advice.on_table(missing, session) or advice.on_marks(fetcher)
                raise
        if warning := advice.on_quoted_names(fetcher, [*columns, *context.bindings.params]):
            context.run.say(context.owner.name, warning)
        return fetcher

    found = context.run.memo.get((context.owner, "fetcher", *types.items()), describe)
    found.lent = lent
    return found


def _fetcher_class(kind: str) -> type[Fetcher]:
    """Each is imported with its driver, which a flow may have no need of."""
    if kind == "postgresql":
        from rowmill.connectors.databases.from_postgres import FromPostgres

        return FromPostgres
    if kind == "mysql":
        from rowmill.connectors.databases.from_mysql import FromMySql

        return FromMySql
    return {"sqlite": FromSqlite, "duckdb": FromDuckDb}.get(kind, Fetcher)


def conversions(fields: Mapping[str, Field]) -> dict[str, tuple[str, Column]]:
    """For `Query.convert`: each column that is not yet in its declared or guessed type."""
    return {
        name: (name, each.target) for name, each in fields.items() if each.target.kind != each.kind
    }
