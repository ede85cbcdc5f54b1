"""How many records a group took in each span of time, which every batch adds to."""

from collections.abc import Iterable, Mapping

from rowmill.feeds.store import Store
from rowmill.model.memory import clock

FATES = ("passed", "filtered", "rejected")
_KEPT = {10: 2 * 3600, 1800: 31 * 86_400}
"""The seconds in a span, and how long spans of that size are kept."""


def add(store: Store, now: int, counts: Mapping[str, int]) -> None:
    """Within the batch's transaction."""
    seconds, numbers = now // 1_000_000, [counts.get(fate, 0) for fate in FATES]
    if not any(numbers):
        return
    sums = ", ".join(f"{fate} = {fate} + excluded.{fate}" for fate in FATES)
    adding = f"INSERT INTO throughput VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {sums}"
    for span, kept in _KEPT.items():
        store.rows(adding, span, seconds - seconds % span, *numbers)
        store.rows("DELETE FROM throughput WHERE span = ? AND start < ?", span, seconds - kept)


def series(stores: Iterable[Store], seconds: int, count: int) -> list[dict[str, int]]:
    """The groups' records in each of the last `count` spans, of which the last is under way."""
    span = min(each for each, kept in _KEPT.items() if seconds * count <= kept)
    assert seconds % span == 0
    first = (clock() // 1_000_000 // seconds - count + 1) * seconds
    found = [{"start": first + n * seconds, **dict.fromkeys(FATES, 0)} for n in range(count)]
    query = f"""
        SELECT (start - ?1) / ?2 AS place, {", ".join(f"sum({fate})" for fate in FATES)}
        FROM throughput WHERE span = ?3 AND start >= ?1 AND place < ?4 GROUP BY place
    """
    for store in stores:
        for place, *numbers in store.rows(query, first, seconds, span, count):
            for fate, number in zip(FATES, numbers, strict=True):
                found[place][fate] += number
    return found
