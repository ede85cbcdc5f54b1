"""The rows of a statement that may change the database, and so is run just once."""

from datetime import datetime
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Naming, Values
from rowmill.connectors.databases.fields import typed
from rowmill.connectors.databases.transactions import Transaction, commit
from rowmill.model import values
from rowmill.model.errors import RunError
from rowmill.model.schema import TEXT
from rowmill.model.session import Types

_MYSQL_FLAGS, _MYSQL_DATES = (1, 16), (7, 10, 12)
"""The codes of `tinyint` and `bit`, and of `timestamp`, `date` and `datetime`."""


def called(
    database: Database, text: str, given: Values, lent: Transaction | None, naming: Naming
) -> tuple[pa.Table, Types]:
    """The values decide the types. Unless the flow's transaction is lent, it commits at once."""
    if lent:
        with lent.reading() as session:
            return _result(session, text, given, naming)
    with Session(database, writes=True) as session:
        result = _result(session, text, given, naming)
        commit(session)
    return result


def _result(session: Session, text: str, given: Values, naming: Naming) -> tuple[pa.Table, Types]:
    cursor = session.execute(text, given)
    with session.waiting():
        if not cursor.description:
            raise RunError("the statement gives no rows; `execute_database` runs such ones")
        rows = cursor.fetchall()
    names = naming.names([each[0] for each in cursor.description])
    cells = {
        name: _switched([row[place] for row in rows], cursor.description[place], session.database)
        for place, name in enumerate(names)
    }
    types = {name: values.infer(cells[name]) for name in names}
    types |= dict.fromkeys(naming.texts(names) & set(names), TEXT)
    return pa.table({name: _column(name, cells[name], types[name]) for name in names}), types


def _switched(cells: list[Any], described: Any, database: Database) -> list[Any]:
    """The values as the switches of the connection would have them."""
    code, length = described[1], described[3]
    if database.booleans and code in _MYSQL_FLAGS and length == 1:
        return [None if cell is None else cell not in (0, b"\0") for cell in cells]
    if database.null_zero_dates and code in _MYSQL_DATES:
        return [None if str(cell).startswith("0000-00-00") else cell for cell in cells]
    if database.local_time:
        return [cell.replace(tzinfo=None) if isinstance(cell, datetime) else cell for cell in cells]
    return cells


def _column(name: str, cells: list[Any], kind: str) -> pa.Array:
    column, reasons = values.typed(name, cells, typed(kind))
    for reason in reasons.drop_null().to_pylist():
        raise RunError(reason)
    return column
