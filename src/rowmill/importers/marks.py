"""Variables, names and secrets, as the options and expressions of an imported file hold them."""

import re
from functools import cache
from typing import Any

from rowmill.files.entries import unmarked
from rowmill.model import session, sql, templates
from rowmill.model.connections import without_password

MARKED = re.compile("\0([^\0]+)\0")
SECRET = re.compile(r"(?i)passw(or)?d|passphrase|pwd|secret|(\b|_)pass(\b|_?$)|token$|api_?key")


def marked_names(text: str) -> list[str]:
    return MARKED.findall(text)


def written(options: Any) -> Any:
    """Options as YAML holds them: only what `marker` made is a placeholder."""
    return templates.map_text(options, lambda text: unmarked(templates.escape(text)))


def python_encoding(name: str) -> str:
    """Of the text of an option that names one of Java's."""
    if marked_names(name):
        return name
    name = re.sub(r"^(ms|windows-|ibm-?)0*(?=\d)", "cp", name.lower().removeprefix("x-"))
    return {"": "utf-8", "utf8": "utf-8", "utf-16le-bom": "utf-16"}.get(name, name)


def environment_name(label: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", label.upper()).strip("_")


def parameter(name: str) -> str:
    """A parameter in an expression."""
    return f"${name}" if re.fullmatch(r"[A-Za-z_]\w*", name) else f"${sql.name(name)}"


def quoted(name: str) -> str:
    """A column's name in an expression, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _keywords()
    return name if is_plain else sql.name(name)


@cache
def _keywords() -> set[str]:
    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
    clock = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
    return {word for (word,) in session.cursor().sql(query).fetchall()} | clock


def without_passwords(text: str) -> str:
    """Of those that stand in a URL."""
    return re.sub(r"\S+://\S+", lambda url: without_password(url[0]), text)
