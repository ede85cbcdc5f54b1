"""What Talend makes of the values of a group, and the orders in which it has rows."""

import ctypes
import decimal
import functools
from decimal import Context, Decimal

from rowmill.dialects.macros import macro
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import pure

_PLACES = 18
_EXACT = Context(prec=2000, traps=[decimal.Inexact, decimal.InvalidOperation])


@macro
def java_decimal_sum(texts: str, least_places: str = "0") -> str:
    """Of a list of numbers as text, with as many places as the longest has. Null for none."""

    def each(expression: str) -> str:
        return f"list_transform({texts}, lambda __rm_item: {expression})"

    fits = each(rf"regexp_full_match(__rm_item, '-?\d{{1,12}}(\.\d{{1,{_PLACES}}})?')")
    scales = each("strlen(split_part(__rm_item, '.', 2))")
    total = f"list_sum({each(f'cast_to_type(__rm_item, NULL::decimal(38, {_PLACES}))')})::text"
    return f"""CASE
        WHEN {least_places} <= {_PLACES} AND list_bool_and({fits})
        THEN rtrim(
            left({total} || '0', greatest(list_max({scales}), {least_places}) - {_PLACES + 1}), '.'
        )
        ELSE _decimal_sum({texts}, {least_places})
    END"""


@pure("text")
def _decimal_sum(texts: list[str | None], least_places: int) -> str | None:
    numbers = [Decimal(each) for each in texts if each is not None]
    if odd := [each for each in numbers if not each.is_finite()]:
        raise ValueError(f"NumberFormatException: {odd[0]} is no number")
    zero = Decimal(0).scaleb(-least_places)
    return f"{functools.reduce(_EXACT.add, numbers, zero):f}" if numbers else None


@pure("float4")
def java_float_sum(numbers: list[float | None]) -> float | None:
    """As += on a float of 32 bits, which rounds at each turn. Null for none."""
    given, total = [each for each in numbers if each is not None], ctypes.c_float()
    for each in given:
        total.value += each
    return total.value if given else None


@macro
def talend_deviation(numbers: str) -> str:
    """That of a sample, from the sum of its squares. It is NaN for fewer than two numbers."""
    n, total = f"coalesce(list_count({numbers}), 0)", f"list_sum({numbers})"
    squares = f"list_sum(list_transform({numbers}, lambda __rm_item: __rm_item * __rm_item))"
    spread = f"({n} * {squares} - {total} * {total})"
    return f"if({n} < 2 OR {spread} < 0, 'nan'::double, sqrt({spread} / {n} / ({n} - 1)))"


@pure("text")
def talend_merged(texts: list[str], separator: str) -> str:
    """Joined, each only the first time that it comes."""
    return separator.join(dict.fromkeys(texts))


@macro
def java_decimal_order(x: str) -> str:
    """Text that sorts as the numbers do, however many digits they have."""
    size = f"ltrim(java_decimal_strip({x}), '-')"
    key = f"lpad(strlen(split_part({size}, '.', 1))::text, 5, '0') || {size}"
    inverse = f"'-' || translate({key}, '0123456789', '9876543210') || '~'"
    return f"if(starts_with({x}, '-'), {inverse}, {key})"


@built_in
def java_hash_order(text: Argument, count: Argument) -> str:
    """The bucket of a text in a HashMap of this many. Within one, they come as they were put."""
    code, buckets = f"(java_hash({text}) & 4294967295)", f"2 ^ ceil(log2({count} / 0.75))"
    return f"xor({code}, {code} >> 16) & (greatest({buckets}, 16)::bigint - 1)"
