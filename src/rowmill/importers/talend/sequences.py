"""Numeric.sequence, whose counters last for the whole job."""

from typing import TYPE_CHECKING

from rowmill.importers.java.values import Value
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.scope import NodeScope


def next_value(
    scope: "NodeScope", name: Value, start: Value, step: Value, guard: str | None
) -> Value:
    raise Untranslatable("Numeric.sequence is not supported")
