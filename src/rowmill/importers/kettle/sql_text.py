"""SQL into which Kettle pastes its variables, for the options of steps and tasks."""

import re

from rowmill.connectors.databases.statements import tokens
from rowmill.importers.database_options import option_of, tidy_sql
from rowmill.importers.kettle.connections import Dialect
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.translated import Untranslatable


def sql_text(
    file: SourceFile, text: str, connection: str, *, substitutes: bool = True
) -> str | dict[str, str]:
    """The value of `sql` or `statements`. `connection` is Kettle's name, and each `?` stays.

    Even a whole literal is pasted: its value may well have quotes that a script has doubled.
    """
    dialect = Dialect.of(file, connection)
    kind, text = dialect.kind or "postgresql", text.replace("\r\n", "\n").strip()
    if dialect.found.type == "H2":  # No database that can stand in for it knows these comments.
        text = re.sub(r"(?m)^//", "-- ", text)
    text = tidy_sql(file.variables.option(text) if substitutes else text, kind)
    for role, piece in tokens(re.sub("\0[^\0]+\0", "_", text), kind):
        if role == "name":
            raise Untranslatable(
                f"its SQL has {piece}, which would be bound", "its SQL has a $name"
            )
    return option_of(text)
