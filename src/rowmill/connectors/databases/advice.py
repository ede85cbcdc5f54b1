"""What to tell a user whose query has one of the usual slips."""

import difflib
import re
from collections.abc import Collection

from rowmill.connectors.databases.addresses import name_parts
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.fetching import Fetcher
from rowmill.connectors.databases.statements import tokens
from rowmill.model import schema

_LISTED = "SELECT table_name FROM information_schema.tables WHERE table_schema = "
_TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')",
    # Its own LIMIT lifts the session's, which the failed description has left at 0.
    "mysql": _LISTED + "coalesce($schema, database()) LIMIT 10000",
    "postgresql": _LISTED + "coalesce($schema, current_schema())",
    "duckdb": _LISTED + "coalesce($schema, current_schema())",
}
_FOREIGN_MARK = r"\?|(?<![:\w]):[^\W\d]|%s\b|%\(\w+\)s|(?<!\w)\$\d"


def on_table(table: str | None, session: Session) -> str:
    """The end of a message about a table that does not exist."""
    if not table or session.database.kind not in _TABLES:
        return ""
    *within, wanted = name_parts(table)
    try:
        session.restart()
        found = session.rows(
            _TABLES[session.database.kind], {"schema": within[-1] if within else None}
        )
    except DatabaseError:
        return ""
    names = {str(name).lower(): str(name) for (name,) in found}
    near = difflib.get_close_matches(wanted.lower(), names, 1)
    return f"; did you mean {'.'.join([*within, names[near[0]]])!r}?" if near else ""


def on_marks(fetcher: Fetcher) -> str:
    """The end of a message about a query that may mark its values as other tools do."""
    pieces = tokens(fetcher.query, fetcher.database.kind)
    bare = "".join(" " if role in ("space", "quoted") else piece for role, piece in pieces)
    return "; to bind a value, write $name" if re.search(_FOREIGN_MARK, bare) else ""


def on_quoted_names(fetcher: Fetcher, known: Collection[str]) -> str | None:
    """A warning, as such a query is valid and simply finds nothing."""
    for role, piece in tokens(fetcher.query, fetcher.database.kind):
        for name in re.findall(r"\$(\w+)", piece) if role == "quoted" and piece[0] == "'" else ():
            if schema.find(name, known):
                return f"within quotes ${name} is mere text; to bind its value, leave them out"
    return None
