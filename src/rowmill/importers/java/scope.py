"""What Java code can name, which only the importer around it knows."""

from collections.abc import Sequence
from typing import Protocol

from rowmill.importers.java.values import Type, Value


class Scope(Protocol):
    """Each method raises Untranslatable for what it cannot give."""

    def name(self, parts: tuple[str, ...]) -> Value | None:
        """`row1.id`, `context.folder`, `Var.total`, `jobName` or a local. None if it is none."""

    def global_value(self, key: str, cast: Type | None) -> Value:
        """`globalMap.get(key)`, with the type that it is cast to, if it is."""

    def sequence(self, name: Value, start: Value, step: Value, guard: str | None) -> Value:
        """`Numeric.sequence`. If only some rows reach the call, `guard` is true for those."""

    def routine(
        self, owner: str, method: str, arguments: Sequence[Value], cast: Type | None
    ) -> Value:
        """A call of a static method that is neither Java's nor Talend's."""
