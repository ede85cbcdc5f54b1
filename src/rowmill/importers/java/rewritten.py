"""Methods that are a line of simpler Java, in which `a`, `b` and `c` are the arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from rowmill.importers.java.expressions import translate
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import Value
from rowmill.importers.translated import Untranslatable
from rowmill.model.built_ins import is_random


@dataclass(frozen=True)
class _Arguments:
    values: Sequence[Value]

    def name(self, parts: tuple[str, ...]) -> Value | None:
        return dict(zip("abc", self.values, strict=False)).get(".".join(parts))

    def _nothing_else(self, *named: object, **more: object) -> NoReturn:
        raise NameError(named)

    global_value = sequence = routine = _nothing_else


def _translated(code: str, *values: Value) -> Value:
    result = translate(code, _Arguments(values))
    if any(is_random(each.sql) and result.sql.count(each.sql) > 1 for each in values):
        raise Untranslatable("a random argument, which would be drawn twice, is not supported")
    return result


def rewritten(table: Mapping[str, str]) -> None:
    """By their signatures."""
    for signature, code in table.items():
        method(signature)(partial(_translated, code))
