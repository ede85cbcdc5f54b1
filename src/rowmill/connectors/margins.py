"""What people put around a table: titles above its header, and a total below its rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

HEAD_ROWS = 50
"""How far down a header is looked for."""
_VALUE = re.compile(r"[-+($€£]*\d[-\d.,:/ TZ+%)]*|(?i:true|false)")
_TOTAL = re.compile(r"(?i)(grand )?totals?:?")

Row = Sequence[str]


def has_names(row: Row, names: Collection[str]) -> bool:
    return bool(names) and {n.lower() for n in names} <= {cell.strip().lower() for cell in row}


def header_place(rows: Sequence[Row], expected: Collection[str] = ()) -> int:
    """Which of a table's first rows is its header, counting blank ones.

    It is the first that has all the expected names. Failing that, rows are passed over only if
    they are much emptier than one that holds nothing but names.
    """
    filled = {n: cells for n, row in enumerate(rows) if (cells := _filled(row))}
    named = (n for n, cells in filled.items() if has_names(cells, expected))
    first = min(filled, default=0)
    if (place := next(named, None)) is not None or not filled:
        return place or 0
    width = Counter(len(rows[n]) for n in reversed(filled)).most_common(1)[0][0]
    fullest = max(min(len(cells), width) for cells in filled.values())
    place = next(n for n, cells in filled.items() if not _is_sparse(cells, fullest))
    names, below = filled[place], [c for n, cells in filled.items() if n > place for c in cells]
    if place == first or any(map(_VALUE.fullmatch, names)) or len(set(names)) < len(names):
        return first
    is_set_apart = place - 1 not in filled or any(map(_VALUE.fullmatch, below))
    return place if is_set_apart or (len(names) > 2 and len(filled[first]) == 1) else first


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_sparse(cells: Row, width: int) -> bool:
    is_label_and_value = len(cells) == 2 < width and cells[0].endswith(":")
    return len(cells) * 2 <= width or is_label_and_value


def passed_over(place: object, title: Row, option: str) -> str:
    text = " ".join(_filled(title))[:40]
    return f"{place} is taken for the header, below the title {text!r}; {option} states it"


def is_total(row: Row) -> bool:
    cells = _filled(row)
    return len(cells) > 1 and bool(_TOTAL.fullmatch(cells[0]))


def total_below(place: object) -> str:
    return f"{place} looks like a total, and is read as a row; `footer: 1` leaves it out"
