"""What Kettle's aggregates do that DuckDB's do not."""

import re

from rowmill.dialects.kettle_values import NUMBERS, kind_of
from rowmill.model import schema
from rowmill.model.built_ins import Argument, built_in

_NAN = "CAST('nan' AS DOUBLE)"


@built_in
def kettle_numeric(value: Argument) -> str:
    """The value as Kettle adds it up: a short whole decimal is an Integer, and text a Number."""
    if re.fullmatch(r"DECIMAL\((\d|1[0-8]),0\)", value.type):
        return f"CAST({value} AS BIGINT)"
    return str(value) if kind_of(value.type) in NUMBERS else f"kettle_number({value})"


@built_in
def kettle_mean(total: Argument, count: Argument) -> str:
    """The mean of integers is an integer."""
    return f"({total} {'//' if schema.is_integer(total.type) else '/'} nullif({count}, 0))"


@built_in
def kettle_caseless(value: Argument) -> str:
    """Text in lower case, and any other value as it is."""
    return f"lower({value})" if value.type == schema.TEXT else str(value)


@built_in
def kettle_percentile(numbers: Argument, percent: Argument) -> str:
    """Between the two of n numbers that stand around the place percent * (n + 1) / 100."""
    ordered, count = f"list_sort({numbers})", f"list_count({numbers})"
    place = f"least(greatest(CAST({percent} AS DOUBLE) * ({count} + 1) / 100, 1), {count})"
    below, above = (f"{ordered}[CAST({way}({place}) AS BIGINT)]" for way in ("floor", "ceil"))
    return f"coalesce({below} + ({place} - floor({place})) * ({above} - {below}), {_NAN})"


@built_in
def kettle_nearest_rank(numbers: Argument, percent: Argument) -> str:
    """The least of the numbers that is not below this share of them."""
    place = f"ceil(CAST({percent} AS DOUBLE) / 100 * list_count({numbers}))"
    return f"list_sort({numbers})[CAST({place} AS BIGINT)]"
