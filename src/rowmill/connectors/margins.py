"""What people put around a table: titles above its header, and a total below its rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from rowmill.model.errors import counted

HEAD_ROWS = 50
"""How far down a header is looked for."""
_VALUE = re.compile(r"[-+($€£]*\d[-\d.,:/ TZ+%)]*|(?i:true|false)")
_TOTAL = re.compile(r"(?i)(grand )?totals?\b")
_PLAIN_TOTAL = re.compile(r"(?=[GT])(?i:(grand )?totals?) ?:?")

Row = Sequence[str]


def has_names(row: Row, names: Collection[str]) -> bool:
    return bool(names) and {n.lower() for n in names} <= {cell.strip().lower() for cell in row}


def header_place(rows: Sequence[Row], expected: Collection[str] = ()) -> int:
    """Which of a table's first rows is its header, counting blank ones. In doubt, the first."""
    filled = {n: cells for n, row in enumerate(rows) if (cells := _filled(row))}
    first = min(filled, default=0)
    for place, names in filled.items():
        if has_names(names, expected):
            fullest = max((len(filled[n]) for n in filled if n < place), default=0)
            return place if fullest < max(len(names), 2) else first
    if not filled:
        return first
    width = Counter(len(rows[n]) for n in reversed(filled)).most_common(1)[0][0]
    width = max(min(len(cells), width) for cells in filled.values())
    place = next((n for n, cells in filled.items() if not _is_sparse(cells, width)), first)
    wide = next((n for n, cells in filled.items() if len(cells) > 2), first)
    if wide > place and wide - 1 not in filled and _is_label_and_value(filled[first]):
        place = wide  # More labels and values stood between.
    below = [cells for n, cells in filled.items() if n > place]
    is_table = sum(_is_sparse(cells, width) for cells in below) * 2 <= len(below)
    return place if is_table and _is_below_a_title(rows[first:place], rows[place], below) else first


def _is_below_a_title(above: Sequence[Row], header: Row, below: Sequence[Row]) -> bool:
    if not above or _VALUE.fullmatch(_filled(header)[0]):
        return False
    title, is_set_apart = _filled(above[0]), not _filled(above[-1])
    is_title = len(title) == 1 or _is_label_and_value(title)
    if is_title and is_set_apart:
        return True
    if _has_values([header]) or all(cell.startswith(" ") for cell in header[1:]):
        return False
    if is_title and above[0][0].strip():
        return _has_values(below) or (len(_filled(header)) > 2 and bool(below))
    # It may name groups of columns.
    return len(list(filter(_filled, above))) == 1 and len(header) > 2 and _has_values(below)


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _has_values(rows: Sequence[Row]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for row in rows for cell in row)


def _is_label_and_value(cells: Row) -> bool:
    return len(cells) == 2 and (cells[0].endswith(":") or bool(_VALUE.fullmatch(cells[1])))


def _is_sparse(cells: Row, width: int) -> bool:
    return len(cells) * 2 <= width or (width == 3 and _is_label_and_value(cells))


def remark(rows: Sequence[Row], place: int, option: str) -> str | None:
    """What a user should hear of the row that is taken for the header."""
    if above := list(filter(None, map(_filled, rows[:place]))):
        passed = f"{counted(len(above), 'row')} from {' '.join(above[0])[:40]!r} on"
        return f"is taken for the header, passing over {passed}; {option} states where it is"
    below = list(filter(None, map(_filled, rows[place + 1 :])))
    if not below or not rows[place][0].strip():
        return None
    names = len(_filled(rows[place]))
    is_lone = names == 1 and not _filled(rows[place + 1])
    if is_lone or sum(len(row) > names for row in below) * 2 > len(below):
        return f"is taken for the header, though it looks like a title; {option} states where it is"
    return None


def total_reason(row: Row, names: Row) -> str | None:
    """Why a table's last row is no row of it, if it is plainly a total."""
    label, *sums = _filled(row) or [""]
    if not (_PLAIN_TOTAL.fullmatch(label) and _has_values([sums]) and len(row) <= len(names)):
        return None
    column = names[[cell.strip() for cell in row].index(label)]
    advice = "`footer: 1` leaves it out, and `footer: 0` reads it as a row"
    return f"column {column}: '{label}' marks a total; {advice}"


def total_remark(row: Row) -> str | None:
    """What a user should hear of a last row that may be a total."""
    cells = _filled(row)
    may_be = len(cells) > 1 and _TOTAL.match(cells[0])
    return "looks like a total, and is read as a row; `footer` leaves it out" if may_be else None
