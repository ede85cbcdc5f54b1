"""Python values as typed columns, with none of them changed on the way."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, conversion, formats, schema, session
from rowmill.model.conversion import Column

_TYPES: dict[type, str] = {
    str: schema.TEXT,
    bool: schema.BOOLEAN,
    int: schema.INTEGER,
    float: schema.FLOAT,
    date: schema.DATE,
    time: schema.TIME,
    timedelta: "INTERVAL",
    bytes: "BLOB",
}
EXACT_IN_FLOAT = 2**53


class SmallDecimal(Decimal):
    """Where text is wanted, 0.0000001 stays as written, though Python would print 1E-7."""

    def __str__(self) -> str:
        return f"{self:f}"


def infer(values: Sequence[Any]) -> str:
    """The narrowest type that holds all the values. A mixture is text."""
    classes = set(map(type, values)) - {type(None)}
    if not classes:
        return schema.NOTHING
    if len(classes) == 1 and (kind := _TYPES.get(next(iter(classes)))) and classes != {int}:
        return kind
    present = [_plain(value) for value in values if value is not None]
    classes = set(map(type, present))
    if classes <= {int, float, Decimal}:
        return _number_type(present, classes)
    if all(isinstance(value, date) for value in present):
        zoned = {getattr(value, "tzinfo", None) is not None for value in present}
        if len(zoned) == 1:
            return schema.TIMESTAMPTZ if True in zoned else schema.TIMESTAMP
    if classes <= {list, tuple} and (item := infer([i for each in present for i in each])):
        alike = len({type(i) for each in present for i in each} - {type(None)}) <= 1
        if item != schema.JSON and (alike or schema.is_number(item)):
            return item + "[]"
    if classes & {list, tuple, dict} and str not in classes:
        return schema.JSON
    return _TYPES.get(classes.pop(), schema.TEXT) if len(classes) == 1 else schema.TEXT


def _number_type(numbers: Sequence[Any], classes: Collection[type]) -> str:
    if classes == {int} and min(numbers) >= -(2**63) and max(numbers) < 2**63:
        return schema.INTEGER
    if float in classes:
        exact = all(abs(n) <= EXACT_IN_FLOAT for n in numbers if type(n) is int)
        return schema.FLOAT if exact and Decimal not in classes else schema.TEXT
    decimals = [Decimal(number) for number in numbers]
    if not all(number.is_finite() for number in decimals):
        return schema.TEXT
    scale = max(0, *(-int(number.as_tuple().exponent) for number in decimals))
    digits = max(1, *(number.adjusted() + 1 for number in decimals)) + scale
    return f"DECIMAL({18 if digits <= 18 else 38},{scale})" if digits <= 38 else schema.TEXT


def exemplars(values: Sequence[Any]) -> list[Any]:
    """A few of the values, which stand for them all in `infer`, even among others."""
    if set(map(type, values)) <= {str, type(None)}:
        return [""] if any(value is not None for value in values) else []
    groups: dict[object, list[Any]] = {}
    for value in map(_plain, values):
        groups.setdefault((type(value), getattr(value, "tzinfo", None) is None), []).append(value)
    return [each for group in groups.values() for each in _extremes(group)]


def _extremes(alike: list[Any]) -> list[Any]:
    match alike[0]:
        case int():
            return [min(alike), max(alike)]
        case Decimal() if all(number.is_finite() for number in alike):
            finest = min(alike, key=lambda number: number.as_tuple().exponent)
            return [finest, max(alike, key=Decimal.adjusted)]
        case Decimal():
            return [Decimal("NaN")]
        case list() | tuple():
            return [exemplars([item for items in alike for item in items])]
    return alike[:1]


def widest(kinds: Collection[str]) -> str:
    """The type for a column whose batches came in these types."""
    typed = set(kinds) - {schema.NOTHING}
    if len({schema.family(kind) for kind in typed}) > 1:
        typed -= {schema.NOTHING + "[]"}
    if len({schema.family(kind) for kind in typed}) > 1:
        nested = any(schema.is_nested(kind) or kind == schema.JSON for kind in typed)
        return schema.JSON if nested else schema.TEXT
    return schema.common_type(("", kind) for kind in sorted(typed))


def _plain(value: Any) -> Any:
    """Python's own value for one of numpy's, or of YAML's."""
    if type(value) is SmallDecimal:
        return Decimal(value)
    if type(value).__module__ != "numpy":
        return value
    # At nanoseconds, a time would come as a bare count of them.
    return (value.astype("M8[us]") if value.dtype.kind == "M" else value).tolist()


def text_of(value: Any) -> str | None:
    """The value as `conversion.from_text` reads it."""
    match value := _plain(value):
        case None | str():
            return value
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) <= EXACT_IN_FLOAT:
            return f"{value:.0f}"
        case Decimal():
            return f"{value:f}"
        case datetime():
            return value.isoformat(" ")
        case timedelta():
            return f"{value // timedelta(microseconds=1)} microseconds"
        case bytes():
            return "".join(f"\\x{byte:02X}" for byte in value)
        case list() | tuple() | dict():
            return json_of(value)
    return str(value)


def json_of(value: Any) -> str:
    import msgspec

    encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=text_of)
    return encoder.encode(value).decode()


def typed(label: str, values: Sequence[Any], target: Column) -> tuple[pa.Array, pa.Array]:
    """The values as a column, and for each row the reason why its value does not fit, or null."""
    try:
        return _typed(label, values, target)
    except UnicodeEncodeError:
        broken = [not _is_unicode(value) for value in values]
    sound = [None if bad else value for value, bad in zip(values, broken, strict=True)]
    column, reasons = _typed(label, sound, target)
    reason = f"column {label}: the text has half of a surrogate pair"
    return column, pc.if_else(pa.array(broken), reason, reasons)


def _is_unicode(value: Any) -> bool:
    try:
        (text_of(value) or "").encode()
    except UnicodeEncodeError:
        return False
    return True


def _typed(label: str, values: Sequence[Any], target: Column) -> tuple[pa.Array, pa.Array]:
    kind = target.kind
    no_reasons = pa.nulls(len(values), pa.string())
    found = infer(values)
    if found in (kind, schema.NOTHING) and kind not in (schema.JSON, schema.TEXT):
        try:
            return pa.array(values, session.arrow_type(kind)), no_reasons
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            pass  # Dates among timestamps, say: text carries them.
    if kind == schema.TEXT:
        return texts(values, target), no_reasons
    result = session.query(
        f"""
        SELECT value, {conversion.complaint(label, "text", schema.TEXT, target, "value")}
        FROM (SELECT text, {conversion.from_text("text", target)} AS value FROM batch)
        """,
        pa.table({"text": texts(values, target)}),
    )
    return batches.whole(result.column(0)), batches.whole(result.column(1))


def texts(values: Sequence[Any], target: Column) -> pa.Array:
    """The values as text that converts to the target type. For JSON, a `str` is JSON already."""
    if set(map(type, values)) <= {str, type(None)}:
        return pa.array(values, pa.string())
    if target.kind == schema.JSON:
        encoded = [each if isinstance(each, str | None) else json_of(each) for each in values]
        return pa.array(encoded, pa.string())
    return pa.array([_styled(value, target) for value in values], pa.string())


def _styled(value: Any, target: Column) -> str | None:
    """A value that is no text, written as the column's text would be."""
    if target.format == formats.SERIAL and isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return str((moment.replace(tzinfo=None) - datetime(1899, 12, 30)) / timedelta(days=1))
    if target.format and isinstance(value, date | time):
        month = target.months[value.month - 1] if target.months and isinstance(value, date) else ""
        return value.strftime(re.sub("%[bB]", month, target.format) if month else target.format)
    text = text_of(value)
    if text is not None and isinstance(value, float | Decimal):
        exact = "e" in text and schema.scale_of(target.kind) is not None
        return (f"{Decimal(text):f}" if exact else text).replace(".", target.decimal or ".")
    return text
