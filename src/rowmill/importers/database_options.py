"""The options of database steps, from SQL and fields in which any variables are marked."""

import re
from collections.abc import Iterable

from rowmill.connectors.databases.statements import tokens
from rowmill.importers.marks import marked_names

_BUILT_IN = (
    r"now|cur(date|time|rval|rent_\w+)|date(_\w+|add|diff)?|to_\w+|str_to_date|last_day|cast|concat|coalesce"
    r"|getdate|sysdate|ifnull|extract|year|month|generate_series|unnest|version"
)
_ROUTINE = r"((\w+|'|\$ \{ [\w .]+ \}) \. )?\w+ \("
_ONLY_A_CALL = rf"^select (\* from )?(?!({_BUILT_IN}) \(){_ROUTINE}(?!.*\bfrom\b)"
_WRITING = re.compile(
    r"(?i)^(call|exec|execute)\b|\b(insert|update|delete)\b.*\breturning\b|\b(nextval|setval) \("
    rf"|\bnext value for\b|\bfor (update|share)\b|{_ONLY_A_CALL}"
)
"""For SQL whose words and signs have spaces between them."""


def option_of(text: str) -> str | dict[str, str]:
    """For SQL in which any variables are marked already."""
    return {"paste": text} if marked_names(text) else text


def tidy_sql(text: str, kind: str) -> str:
    """Without the tabs and the spaces at line ends that keep YAML from showing it as a block."""
    return "".join(
        re.sub(r" +\n", "\n", piece.replace("\t", "    ")) if role == "space" else piece
        for role, piece in tokens(text, kind)
    )


def may_write(text: str, kind: str) -> bool:
    """Whether SQL looks like one that gives rows, and changes something too."""
    pieces = tokens(text, kind)
    words = ["'" if role == "quoted" else piece for role, piece in pieces if role != "space"]
    return bool(_WRITING.search(" ".join(words).rstrip("; ")))


def column_mapping(pairs: Iterable[tuple[str, str]]) -> list[str] | dict[str, str]:
    """For an option such as `key`, from each expression and the column that it is for."""
    mapping: dict[str, str] = {}
    for value, column in pairs:
        while value in mapping:
            value = f"({value})"
        mapping[value] = column.strip('"`[]')
    is_plain = all(value.strip('"').lower() == to.lower() for value, to in mapping.items())
    return list(mapping.values()) if is_plain else mapping
