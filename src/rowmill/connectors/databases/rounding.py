"""Values as a database stores them when nothing objects to a change."""

from rowmill.connectors.databases.targets import Target
from rowmill.model import schema
from rowmill.model.schema import DATE, FLOAT, TEXT, TIME, TIMESTAMP, TIMESTAMPTZ

_MOMENTS = (DATE, TIMESTAMP, TIMESTAMPTZ)


def nearest(value: str, source: str, target: Target, *, rounds: bool) -> str:
    """SQL for a value in a form that fits the column. What no database would take stays unfit."""
    kind = target.kind
    if target.numbers_zero and rounds and schema.is_integer(source):
        return f"nullif({value}, 0)"
    if kind is None or source in (kind, schema.NOTHING):
        return value
    if source == schema.BOOLEAN and kind == TEXT:
        return f"CASE {value} WHEN true THEN 'Y' WHEN false THEN 'N' END"
    if source in _MOMENTS and kind in (*_MOMENTS, TIME):
        return _moment(value, source, kind, rounds=rounds)
    if source == TEXT and kind in _MOMENTS:
        read = _moment(f"TRY_CAST({value} AS TIMESTAMPTZ)", TIMESTAMPTZ, kind, rounds=rounds)
        return f"coalesce(CAST({read} AS VARCHAR), {value})"
    is_digits = source == TEXT and schema.scale_of(kind) is not None
    if rounds and (schema.is_number(source) or is_digits) and schema.is_number(kind):
        return _number(value, source, kind)
    return value


def _moment(value: str, source: str, kind: str, *, rounds: bool) -> str:
    """As in every session of rowmill's, a time with no zone is in UTC."""
    local = f"timezone('UTC', {value})" if source == TIMESTAMPTZ else f"CAST({value} AS TIMESTAMP)"
    if kind == TIMESTAMPTZ:
        return f"timezone('UTC', {local})"
    return f"CAST({local} AS {kind})" if rounds or kind == TIME else local


def _number(value: str, source: str, kind: str) -> str:
    if schema.is_integer(source) and not schema.is_float(kind):
        return value
    # By way of text, 1.005 is rounded as it is written, and not as the float just below it.
    text = f"CAST({value} AS VARCHAR)"
    rounded = f"TRY_CAST({text} AS {kind})"
    if source == FLOAT and schema.is_integer(kind):
        rounded = f"TRY_CAST(round_even({value}, 0) AS {kind})"
    return f"coalesce(CAST({rounded} AS VARCHAR), {text})"
