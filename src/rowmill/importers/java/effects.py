"""What Java statements do, apart from computing values.

Each effect happens only where its `guard`, a condition of rowmill's, is true; if that is None,
always. Its values may fail elsewhere, so they are to be computed only there.
"""

from dataclasses import KW_ONLY, dataclass

from rowmill.importers.java.values import Value
from rowmill.importers.translated import Untranslatable


class NeedsPython(Untranslatable):
    """More than expressions can say: a loop, a collection, a catch, a method that they lack."""


@dataclass(frozen=True)
class Effect:
    _: KW_ONLY
    guard: str | None = None


@dataclass(frozen=True)
class Print(Effect):
    text: Value
    """A String that is never null."""
    ends_line: bool
    is_error: bool


@dataclass(frozen=True)
class Put(Effect):
    """In the globalMap."""

    key: str
    value: Value


@dataclass(frozen=True)
class SetContext(Effect):
    name: str
    value: Value


@dataclass(frozen=True)
class ResetSequence(Effect):
    name: Value
    last: Value
    """Null for one that is to start anew."""


@dataclass(frozen=True)
class Sleep(Effect):
    milliseconds: Value


@dataclass(frozen=True)
class Stop(Effect):
    """Nothing that follows may be computed where this has happened."""


@dataclass(frozen=True)
class Throw(Stop):
    exception: str
    message: Value


@dataclass(frozen=True)
class Exit(Stop):
    code: Value


@dataclass(frozen=True)
class Skip(Stop):
    """`continue`, which in Talend's loop over the rows drops this one."""
