"""Which entry of an old list or mapping each entry of the new one continues."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Any

from rowmill.files.yaml_writing import Block

Origins = list[int | None]
"""For each new entry, the number of the old one, or None."""
_ALIKE = 0.6


class Moved(Block):
    """An item that was number `origin` of the same list, counting from 0."""

    def __init__(self, origin: int, mapping: Mapping[str, Any]) -> None:
        super().__init__(mapping)
        self.origin = origin


def same(one: Any, other: Any) -> bool:
    """Unlike ==, this tells 1 from 1.0 and true, 1.5 from 1.50, and minds the order of keys."""
    return _exact(one) == _exact(other)


def item_origins(old: Sequence[Any], new: Sequence[Any]) -> Origins:
    before, after = [*map(_exact, old)], [*map(_exact, new)]
    origins: Origins = [None] * len(new)
    if any(isinstance(item, Moved) for item in new):
        for n, item in enumerate(new):
            if isinstance(item, Moved) and 0 <= item.origin < len(old):
                origins[n] = None if item.origin in origins else item.origin
        others = [n for n, item in enumerate(new) if not isinstance(item, dict)]
        _pair_equal(origins, before, after, others)
        return origins
    for were, are in _align(origins, before, after):
        if len(were) == len(are):
            for was, n in zip(were, are, strict=True):
                origins[n] = was
        else:
            _pair_alike(origins, before, after, were, are)
    return origins


def key_origins(old: Sequence[tuple[Any, Any]], new: Sequence[tuple[Any, Any]]) -> Origins:
    """A new key in the place of an old one, with much the same value, is that one renamed."""
    origins: Origins = [None] * len(new)
    changed = _align(origins, [_exact(key) for key, _ in old], [_exact(key) for key, _ in new])
    for were, are in changed:
        before, after = [_exact(value) for _, value in old], [_exact(value) for _, value in new]
        _pair_alike(origins, before, after, were, are)
    return origins


def _align(
    origins: Origins, before: list[str], after: list[str]
) -> list[tuple[list[int], list[int]]]:
    """Pairs what is equal, and gives the stretches where something else took the place."""
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for kind, start, stop, new_start, new_stop in changes:
        if kind == "equal":
            origins[new_start:new_stop] = range(start, stop)
    _pair_equal(origins, before, after, range(len(after)))
    return [
        (
            [was for was in range(start, stop) if was not in origins],
            [n for n in range(new_start, new_stop) if origins[n] is None],
        )
        for kind, start, stop, new_start, new_stop in changes
        if kind == "replace"
    ]


def _pair_equal(origins: Origins, before: list[str], after: list[str], are: Sequence[int]) -> None:
    free: dict[str, list[int]] = {}
    for was in sorted(set(range(len(before))).difference(origins)):
        free.setdefault(before[was], []).append(was)
    for n in are:
        if origins[n] is None and free.get(after[n]):
            origins[n] = free[after[n]].pop(0)


def _pair_alike(
    origins: Origins, before: list[str], after: list[str], were: list[int], are: list[int]
) -> None:
    old, new = {n: {*before[n].split()} for n in were}, {n: {*after[n].split()} for n in are}
    likeness = [
        (2 * len(old[was] & new[n]) / (len(old[was]) + len(new[n])), was, n)
        for was in were
        for n in are
    ]
    for share, was, n in sorted(likeness, key=lambda each: -each[0]):
        if share >= _ALIKE and origins[n] is None and was not in origins:
            origins[n] = was


def _exact(value: Any) -> str:
    match value:
        case dict():
            return "{ " + " ".join(f"{_exact(k)}: {_exact(v)}" for k, v in value.items()) + " }"
        case list() | tuple():
            return "[ " + " ".join(map(_exact, value)) + " ]"
        case str():
            return repr(str(value))
        case Decimal():
            return f"decimal({value:f})"
    return f"{type(value).__name__}({value})"
