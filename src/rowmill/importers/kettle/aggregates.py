"""Kettle's aggregates, as expressions for `group_by` and `window`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rowmill.dialects.kettle_values import NUMBERS, Kind, Style, cast
from rowmill.importers.kettle.fields import INTEGER, NUMBER, TEXT, Value
from rowmill.importers.kettle.sort_order import ignores_case
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.translated import Untranslatable

_NAN = "'nan'::double"


def is_set(file: SourceFile, switch: str) -> bool:
    """Whether kettle.properties turns this on."""
    return file.switch(switch).upper() in ("Y", "YES", "TRUE", "1")


@dataclass(frozen=True)
class Subject:
    """What is aggregated."""

    value: Value
    file: SourceFile
    argument: str = ""
    """A separator or a percentage."""
    only: str = ""
    """A condition for the rows that count."""

    def call(self, function: str, *arguments: object, where: str = "") -> str:
        condition = " and ".join(filter(None, [self.only, where]))
        given = ", ".join(map(str, arguments or [self.value]))
        return f"{function}({given})" + (f" filter ({condition})" if condition else "")

    @property
    def addend(self) -> Value:
        if self.value.kind is None:
            return Value(f"kettle_numeric({self.value})")
        kind = self.value.kind if self.value.kind in NUMBERS else Kind.NUMBER
        scale = self.value.style.precision if kind is Kind.BIG_NUMBER else -1
        return Value(self.value.to(kind).sql, Style(kind, precision=scale))

    @property
    def number(self) -> Value:
        return self.value.to(Kind.NUMBER)

    @property
    def present(self) -> str:
        return f"{self.value} is not null"


def or_zero(result: Value, file: SourceFile) -> Value:
    is_zero = is_set(file, "AGGREGATION_ALL_NULLS_ARE_ZERO") and result.kind in (*NUMBERS, None)
    return replace(result, sql=f"coalesce({result}, 0)") if is_zero else result


def _sum(of: Subject) -> Value:
    return replace(of.addend, sql=of.call("sum", of.addend))


def _average(of: Subject) -> Value:
    addend, count = of.addend, of.call("count")
    if addend.kind is None:
        return Value(f"kettle_mean({_sum(of)}, {count})")
    if addend.kind is Kind.INTEGER:
        return replace(addend, sql=f"{_sum(of)} // nullif({count}, 0)")
    mean = of.call("mean", addend)
    is_decimal = addend.kind is Kind.BIG_NUMBER
    return replace(addend, sql=cast(mean, addend.style.type) if is_decimal else mean)


def _running_average(of: Subject) -> Value:
    is_whole = of.value.kind in (Kind.INTEGER, None)
    return Value(of.call("mean", of.number), NUMBER) if is_whole else _average(of)


def _moving_average(of: Subject) -> Value:
    is_full = f"{of.call('count')} = {window_size(of)}"
    return Value(f"case when {is_full} then {of.call('mean', of.number)} end", NUMBER)


def window_size(of: Subject) -> int:
    if not of.argument.strip().isdigit() or not int(of.argument):
        raise Untranslatable("the size of its moving average is no number")
    return int(of.argument)


def _extreme(function: str, of: Subject) -> Value:
    found = of.call(function)
    if ignores_case(of.value.style):
        folded = "lower" if of.value.kind else "kettle_caseless"
        found = of.call(f"arg_{function}", of.value, f"{folded}({of.value})")
    if function == "min" and is_set(of.file, "AGGREGATION_MIN_NULL_IS_VALUED"):
        found = f"case when {of.call('count')} = {of.call('count', '*')} then {found} end"
    return replace(of.value, sql=found)


def _percentile(function: str, of: Subject) -> Value:
    try:
        percent = float(of.argument)
    except ValueError:
        percent = 0
    if not 0 < percent <= 100:
        raise Untranslatable(f"{of.argument!r} is no percentage", "a percentile has no percentage")
    shown = repr(percent).removesuffix(".0")
    return Value(f"{function}({of.call('list', of.number)}, {shown})", NUMBER)


def _sample_deviation(of: Subject) -> Value:
    deviation = of.call("stddev_samp", of.number)
    return Value(f"case {of.call('count')} when 1 then {_NAN} else {deviation} end", NUMBER)


def _joined(of: Subject, separator: str) -> Value:
    joined = of.call("string_agg", of.value.to(Kind.STRING), separator)
    return Value(f"coalesce({joined}, '')" if of.file.keeps_empty_text else joined, TEXT)


def _joined_distinct(of: Subject) -> Value:
    """In the order of the values, and not of their texts."""
    separator = of.file.variables.sql(of.argument)
    if of.value.kind is Kind.STRING:
        return Value(of.call("string_agg", f"distinct {of.value}", separator), TEXT)
    pairs = of.call("list", f"distinct ({of.value}, {of.value.to(Kind.STRING)})", where=of.present)
    return Value(f"array_to_string([pair[2] for pair in {pairs}], {separator})", TEXT)


AGGREGATES: dict[str, Callable[[Subject], Value]] = {
    "SUM": _sum,
    "AVERAGE": _average,
    "MEDIAN": lambda of: Value(f"coalesce({of.call('median', of.number)}, {_NAN})", NUMBER),
    "PERCENTILE": lambda of: _percentile("kettle_percentile", of),
    "PERCENTILE_NEAREST_RANK": lambda of: _percentile("kettle_nearest_rank", of),
    "STD_DEV": lambda of: Value(of.call("stddev_pop", of.number), NUMBER),
    "STD_DEV_SAMPLE": _sample_deviation,
    "MIN": lambda of: _extreme("min", of),
    "MAX": lambda of: _extreme("max", of),
    "FIRST": lambda of: replace(of.value, sql=of.call("first", where=of.present)),
    "LAST": lambda of: replace(of.value, sql=of.call("last", where=of.present)),
    "FIRST_INCL_NULL": lambda of: replace(of.value, sql=of.call("first")),
    "LAST_INCL_NULL": lambda of: replace(of.value, sql=of.call("last")),
    "COUNT_ALL": lambda of: Value(of.call("count"), INTEGER),
    "COUNT_ANY": lambda of: Value(of.call("count", "*"), INTEGER),
    "COUNT_DISTINCT": lambda of: Value(of.call("count", f"distinct {of.value}"), INTEGER),
    "CONCAT_COMMA": lambda of: _joined(of, "', '"),
    "CONCAT_STRING": lambda of: _joined(of, of.file.variables.sql(of.argument)),
    "CONCAT_STRING_CRLF": lambda of: _joined(of, "chr(10)"),
    "CONCAT_DISTINCT": _joined_distinct,
    "CUM_SUM": _sum,
    "CUM_AVG": _running_average,
    "MOVING_AVG": _moving_average,
}
