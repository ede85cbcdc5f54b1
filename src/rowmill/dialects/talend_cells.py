"""The fields of a file as Talend reads them. An empty one is null, unless it is `required`."""

import re
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from rowmill.model import sql
from rowmill.model.built_ins import SHORTCUTS, Argument, built_in, constants, once
from rowmill.model.functions import pure
from rowmill.model.shortcuts import PlainNumbers

_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
_DECODED = re.compile(r"([-+]?)(?:(?:0[xX]|#)([\da-fA-F]+)|(0\d+)|(\d+))")
_FLOAT = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)[dDfF]?")
_HEX_FLOAT = re.compile(
    r"([-+]?0[xX](?:[\da-fA-F]+\.?[\da-fA-F]*|\.[\da-fA-F]+)[pP][-+]?\d+)[dDfF]?"
)
BLANKS = "".join(map(chr, range(33)))
"""What Java trims."""


def _cell(text: Argument, options: dict[str, Argument], read: Callable[[str], str]) -> str:
    value = f"CAST({text} AS VARCHAR)"
    if constants(options, ("required",)).get("required"):
        return once(f"coalesce({value}, '')", read)
    return once(value, lambda each: f"CASE WHEN {each} <> '' THEN {read(each)} END")


def _plain_cells(
    kind: pa.DataType, longest: int, column: str, **options: Argument
) -> PlainNumbers | None:
    given = constants(options, ("required", "decode"))
    takes_empty = not given.get("required")
    return None if given.get("decode") else PlainNumbers(column, kind, longest, takes_empty)


def _usually(text: str, shape: str, other: str, kind: str) -> str:
    digits = f"CASE WHEN regexp_full_match({text}, '{shape}') THEN {text} ELSE {other} END"
    return f"cast_to_type({digits}, NULL::{kind})"


def _register_whole(name: str, bits: int) -> None:
    most = len(str(2 ** (bits - 1))) - 1

    def read(text: Argument, **options: Argument) -> str:
        """With `decode`, 0x1F and #1F are hexadecimal and 017 is octal. A byte is always so."""
        given = options.pop("decode", None)
        decodes = bool(given.constant) if given else name == "byte"
        shape = rf"-?[1-9]\d{{0,{most - 1}}}|0" if decodes else rf"-?\d{{1,{most}}}"
        settings = f"{bits}, {sql.literal(decodes)}"
        return _cell(text, options, lambda x: _usually(x, shape, other(x, settings), "bigint"))

    def other(text: str, settings: str) -> str:
        """Those with as many digits as the largest are still common."""
        largest = str(2 ** (bits - 1) - 1)
        is_long = rf"regexp_full_match({text}, '[1-9]\d{{{len(largest) - 1}}}')"
        return f"""CASE
            WHEN {is_long} AND {text} <= '{largest}' THEN {text}
            ELSE _whole_cell({text}, {settings})
        END"""

    read.__name__ = f"talend_{name}"
    built_in(read)
    if name != "byte":
        SHORTCUTS[read.__name__] = partial(_plain_cells, pa.int64(), most)


for _name, _bits in _BITS.items():
    _register_whole(_name, _bits)


def _no_number(text: str) -> ValueError:
    return ValueError(f'NumberFormatException: For input string: "{text}"')


@pure("text")
def _whole_cell(text: str, bits: int, decodes: bool) -> str:
    found = _DECODED.fullmatch(text)
    if not found or (found[2] and not decodes):
        raise _no_number(text)
    radix = 16 if found[2] else 8 if found[3] and decodes else 10
    try:
        number = int(found[1] + (found[2] or found[3] or found[4]), radix)
    except ValueError:
        raise _no_number(text) from None
    if not -(2 ** (bits - 1)) <= number < 2 ** (bits - 1):
        raise _no_number(text)
    return str(number)


def _floating(text: Argument, options: dict[str, Argument], kind: str) -> str:
    shape = r"-?\d+(\.\d+)?([eE]-?\d\d?)?"
    return _cell(text, options, lambda x: _usually(x, shape, f"_float_cell({x})", kind))


@built_in
def talend_double(text: Argument, **options: Argument) -> str:
    return _floating(text, options, "double")


SHORTCUTS["talend_double"] = partial(_plain_cells, pa.float64(), 40)


@built_in
def talend_float(text: Argument, **options: Argument) -> str:
    return _floating(text, options, "float4")


@pure("text")
def _float_cell(text: str) -> str:
    plain = text.strip(BLANKS)
    if found := _FLOAT.fullmatch(plain):
        return found[1]
    if re.fullmatch(r"[-+]?(NaN|Infinity)", plain):
        return repr(float(plain))
    if found := _HEX_FLOAT.fullmatch(plain):
        try:
            return repr(float.fromhex(found[1]))
        except OverflowError:
            return "-inf" if plain[0] == "-" else "inf"
    raise _no_number(text)


@built_in
def talend_decimal(text: Argument) -> str:
    return f"java_decimal(nullif(CAST({text} AS VARCHAR), ''))"


@built_in
def talend_boolean(text: Argument) -> str:
    """Any text but 1 and true is false."""
    return f"lower(nullif(CAST({text} AS VARCHAR), '')) IN ('true', '1')"


@built_in
def talend_grouped(digits: Argument, thousands: Argument, point: Argument) -> str:
    """A number's text with marks, either of which may be empty."""

    def marked(text: str) -> str:
        whole = f"split_part({text}, '.', 1)"
        threes = rf"regexp_replace(reverse({whole}), '(\w{{3}})\B', '\1,', 'g')"
        places = f"substr({text}, length({whole}) + 1)"
        return (
            f"replace(reverse({threes}), ',', {thousands}) "
            f"|| replace({places}, '.', coalesce(nullif({point}, ''), '.'))"
        )

    return once(digits, marked)


@built_in
def talend_width(found: Argument, wanted: Argument) -> str:
    """The number of a record's fields, which fails its row unless it is the one wanted."""
    complaint = f"if({found} < {wanted}, 'Column(s) missing', 'Too many columns')"
    return f"CASE WHEN {found} = {wanted} THEN {found} ELSE error({complaint}) END"


@built_in
def talend_cell(cell: Argument, mask: Argument | None = None) -> str:
    """A cell of `read_cells` as text, with a date in the mask. An error is null."""
    number = rf"regexp_replace(java_without_exponent(java_text(({cell}).number)), '\.0$', '')"
    date = f"java_date_text(({cell}).moment{f', {mask}' if mask else ''})"
    return f"coalesce(({cell}).text, {number}, {date}, ({cell}).flag::text)"


@built_in
def talend_cell_date(cell: Argument) -> str:
    """Such a cell's date. Any other value fails its row."""
    is_other = f"{cell} IS NOT NULL AND ({cell}).moment IS NULL"
    return (
        f"CASE WHEN {is_other} THEN error('The cell format is not Date') ELSE ({cell}).moment END"
    )


def fitted(text: str, size: int, padding: str, align: str, keep: str) -> str:
    """Aligned to the L, C or R. Of a longer text the L, M or R is kept, or A for all."""
    if (spare := size - len(text)) >= 0:
        before = {"L": 0, "R": spare}.get(align, spare // 2)
        return padding * before + text + padding * (spare - before)
    start = {"R": -spare, "M": -spare // 2}.get(keep, 0)
    return text if keep == "A" else text[start : start + size]


@built_in
def talend_fitted(
    text: Argument, size: Argument, padding: Argument, align: Argument, keep: Argument
) -> str:
    """As `fitted`, where null is empty."""

    def fit(x: str) -> str:
        spare = f"({size} - length({x}))"
        before = {"L": "0", "R": spare}.get(str(align.constant), f"{spare} // 2")
        start = {"R": f"-{spare}", "M": f"-{spare} // 2"}.get(str(keep.constant), "0")
        cut = x if keep.constant == "A" else f"substr({x}, {start} + 1, {size})"
        padded = f"repeat({padding}, {before}) || {x} || repeat({padding}, {spare} - {before})"
        return f"CASE WHEN {spare} < 0 THEN {cut} ELSE {padded} END"

    return once(f"coalesce({text}, '')", fit)
