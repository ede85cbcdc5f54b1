"""Empty text on its way to a checksum, which may tell it from null where other steps do not."""

from collections.abc import Iterable
from dataclasses import dataclass

from rowmill.importers.kettle import hops
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import Stream, Value


@dataclass(frozen=True)
class _WithEmptyText(Stream):
    names: tuple[str, ...] = ()


def or_null(step: Draft, text: Value) -> Value:
    """As `step.or_null`, but for a checksum. A step that uses it must end with `hand_on`."""
    return text if _feeds_a_checksum(step) else step.or_null(text)


def hand_on(step: Draft, names: Iterable[str]) -> None:
    """These fields may hold empty text."""
    if _feeds_a_checksum(step):
        step.stream = _WithEmptyText(step.stream.ref, step.fields, tuple(names))


def handed_on(step: Draft) -> dict[str, Value]:
    """For a checksum: the fields that may hold empty text, as they must leave it."""
    names = step.stream.names if isinstance(step.stream, _WithEmptyText) else ()
    return {name: step.or_null(step.fields[name]) for name in names}


def _feeds_a_checksum(step: Draft) -> bool:
    """Whether all its rows go straight to one, which gets no others."""
    if len(step.targets) != 1:
        return False
    target = hops.named(step.file, step.targets[0])
    return target.text("type") == "CheckSum" and hops.into(step.file, target) == {step.name}
