"""A table that rows go into, and what each of its columns can hold."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rowmill.model import schema
from rowmill.model.errors import Absent, unknown

_MOST_DIGITS = 38
_TIMES = (schema.TIME, schema.TIMESTAMP, schema.TIMESTAMPTZ)


@dataclass(frozen=True)
class Target:
    """A column of a table."""

    name: str
    declared: str
    """Its type, in the database's words."""
    kind: str | None
    """The DuckDB type that holds its values. With none, the database reads them from text."""
    scale: int | None = None
    """The digits that it keeps after the point, where `kind` would allow more."""
    length: int | None = None
    """The characters that it keeps."""
    automatic: bool = False
    """Whether the database gives it a value when a row has none."""
    numbers_zero: bool = False
    """Whether a plain `insert` takes 0 for none, as in MySQL's `auto_increment`."""


@dataclass(frozen=True)
class Table:
    shown: str
    sql: str
    columns: Sequence[Target]
    key: Sequence[str] = ()
    """The columns of its primary key."""

    def column(self, name: str, advice: str = "") -> Target:
        known = {each.name: each for each in self.columns}
        if found := (name if name in known else schema.find(name, known)):
            return known[found]
        cause = f"the table {self.shown} has {unknown('column', name, known)}"
        raise Absent(cause if "did you mean" in cause else cause + advice)


def target(
    name: str, declared: str, kinds: Mapping[str, str], *, automatic: bool, seconds: int = 6
) -> Target:
    """A column from its declared type. `kinds` has a pattern for each DuckDB type.

    `seconds` is the digits of a second that a time keeps, if its type does not say.

    >>> target("at", "datetime(3)", {"datetime": "TIMESTAMP"}, automatic=False).scale
    3
    """
    sizes = re.search(r"\( *(\d+) *(?:, *(-?\d+) *)?\)", declared)
    plain = re.sub(r" *\(.*\)", "", declared.lower())
    kind = next((kind for pattern, kind in kinds.items() if re.fullmatch(pattern, plain)), None)
    scale, length = int(sizes[2]) if sizes and sizes[2] else None, None
    if re.match(r"(decimal|numeric|number)\b", plain) and sizes:
        scale = scale or 0
        if 0 <= scale <= int(sizes[1]) <= _MOST_DIGITS:
            kind, scale = f"DECIMAL({sizes[1]},{scale})", None
    elif kind in _TIMES:
        digits = int(sizes[1]) if sizes else seconds
        scale = digits if digits < 6 else None
    elif kind == schema.TEXT and sizes and "char" in plain:
        length = int(sizes[1])
    return Target(name, declared, kind, scale, length, automatic)
