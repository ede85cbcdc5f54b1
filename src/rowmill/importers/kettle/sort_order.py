"""What a sort leaves behind. Later steps compare a field in the way that it was sorted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import Fields, Stream


@dataclass(frozen=True)
class Compared(Style):
    descending: bool = False
    ignores_case: bool = False


@dataclass(frozen=True)
class Sorted(Stream):
    """The rows as they leave a sort."""

    by: tuple[str, ...] = ()


def compared(style: Style) -> Compared:
    return Compared(**vars(style))


def marked(fields: Fields, name: str, **manner: bool) -> Fields:
    """With one field that is from now on compared in this manner."""
    style = replace(compared(fields[name].style), **manner)  # type: ignore[arg-type]
    return fields.plus({fields.name(name): style})


def ignores_case(style: Style) -> bool:
    return compared(style).ignores_case and style.kind in (Kind.STRING, None)


def group_key(fields: Fields, name: str) -> str:
    """The field as `by` names it."""
    return fields.name(name) + " collate nocase" * ignores_case(fields[name].style)


def sort_key(fields: Fields, name: str, value: str | None = None) -> str:
    """The field, or a value that stands for it, as `sort` names it. Null is below all else."""
    style = fields[name].style
    direction = " desc" if compared(style).descending else " nulls first"
    return (value or fields.name(name)) + " collate nocase" * ignores_case(style) + direction


def whole_row(fields: Fields) -> list[str]:
    """All the fields, for a `by`."""
    return [*(group_key(fields, n) for n in fields if ignores_case(fields[n].style)), "*"]


def adjacent_groups(step: Draft, names: Iterable[str], option: str = "by") -> dict[str, object]:
    """The options for groups of neighbouring rows. After a sort by their key they are all such."""
    keys = list(dict.fromkeys(group_key(step.fields, name) for name in names))
    leading = step.stream.by[: len(keys)] if isinstance(step.stream, Sorted) else ()
    return {option: keys, "adjacent": set(leading) != set(keys)}


def knowing(fields: Fields, names: Iterable[str]) -> Fields:
    """With those that a step reads, so that no new field takes the name of one of them."""
    return fields.plus({fields.name(name): fields[name].style for name in names})
