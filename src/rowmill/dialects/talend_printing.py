"""Rows as tLogRow lays them out."""

from rowmill.model.functions import pure

_Cells = list[str | None]


def _centred(title: str, width: int) -> str:
    return f"|{(' ' * ((width - len(title)) // 2) + title).ljust(width)}|"


def _shown(cell: str | None) -> str:
    return "null" if cell is None else cell


@pure("text")
def talend_table(title: str, names: list[str], rows: list[_Cells]) -> str:
    table: list[_Cells] = [[*names], *rows]
    widths = [max(len(cell or "") for cell in column) for column in zip(*table, strict=True)]
    rule = "+".join("-" * width for width in widths)
    double = f"|={rule[1:-1]}=|"
    header, *lines = (
        f"|{'|'.join(_shown(c).ljust(width) for c, width in zip(row, widths, strict=True))}|"
        for row in table
    )
    top = [f".{rule}.", _centred(title, len(rule)), double, header, double]
    return "".join(f"{line}\n" for line in (*top, *lines, f"'{rule}'"))


@pure("text")
def talend_record(title: str, names: list[str], cells: _Cells) -> str:
    pairs = [("key", "value"), *zip(names, map(_shown, cells), strict=True)]
    left, right = (max(map(len, side)) for side in zip(*pairs, strict=True))
    rule, width = f"+{'-' * (left + 2)}+{'-' * (right + 2)}+", left + right + 5
    header, *lines = (f"| {name.ljust(left)} | {cell.ljust(right)} |" for name, cell in pairs)
    top = [f".{'-' * width}.", _centred(title, width), rule, header, rule]
    return "".join(f"{line}\n" for line in (*top, *lines, rule))
