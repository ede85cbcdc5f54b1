"""SQL into which Kettle pastes its variables, for the options of steps and tasks."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rowmill.connectors.databases.scripts import split
from rowmill.connectors.databases.statements import tokens
from rowmill.importers.kettle.connections import Dialect
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import marked_names, parameter
from rowmill.importers.translated import Untranslatable

_TAKE_VALUES = r"(?i)(select|with|insert|update|delete|merge|truncate)\b"
_BEFORE_A_VALUE = {"=", "<", ">", "(", ",", "LIKE", "BETWEEN", "AND", "SELECT", "THEN", "ELSE"}
_BEFORE_A_LIST = ("IN", "[", "GROUP_CONCAT", "OPENQUERY")


def sql_text(
    file: SourceFile, text: str, connection: str, *, substitutes: bool = True
) -> str | dict[str, str]:
    """The value of `sql` or `statements`. `connection` is Kettle's name, and each `?` stays.

    A variable that is a whole literal, as in `day = '${day}'`, is bound. Any other is pasted.
    """
    dialect = Dialect.of(file, connection)
    kind, text = dialect.kind or "postgresql", text.replace("\r\n", "\n").strip()
    if dialect.found.type == "H2":  # No database that can stand in for it knows these comments.
        text = re.sub(r"(?m)^//", "-- ", text)
    text = _tidy(file.variables.option(text) if substitutes else text, kind)
    for role, piece in tokens(re.sub("\0[^\0]+\0", "_", text), kind):
        if role == "name":
            raise Untranslatable(
                f"its SQL has {piece}, which would be bound", "its SQL has a $name"
            )
    if all(re.match(_TAKE_VALUES, statement) for _, statement in split(text, kind)):
        text = "".join(_bound(text, kind))
    return option_of(text)


def option_of(text: str) -> str | dict[str, str]:
    """For SQL in which any variables are marked already."""
    return {"paste": text} if marked_names(text) else text


def _tidy(text: str, kind: str) -> str:
    """Without the tabs and the spaces at line ends that keep YAML from showing it as a block."""
    return "".join(
        re.sub(r" +\n", "\n", piece.replace("\t", "    ")) if role == "space" else piece
        for role, piece in tokens(text, kind)
    )


def _bound(text: str, kind: str) -> Iterator[str]:
    before, openers = "", [""]
    for (role, piece), (_, following) in pairwise([*tokens(text, kind), ("", "")]):
        alone = re.fullmatch("'\0([^\0]+)\0'", piece)
        alone = None if re.match(r"['\w$]", following) else alone
        # In a list, a variable may well hold several items with the quotes between them.
        is_value = before in _BEFORE_A_VALUE and openers[-1] not in _BEFORE_A_LIST
        yield parameter(alone[1]) if alone and is_value else piece
        if piece in "([":
            openers.append(before if piece == "(" else piece)
        elif piece in ")]" and len(openers) > 1:
            openers.pop()
        before = before if role == "space" else piece.upper()
