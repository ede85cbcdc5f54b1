"""What Kettle's steps do with a field whose type only a run can tell."""

import re

from rowmill.dialects.java_floats import float_text
from rowmill.dialects.kettle_values import Kind, Style, as_its_kind, cast, converted, kind_of
from rowmill.model import schema, sql
from rowmill.model.built_ins import Argument, built_in


def queried_kind(column_type: str) -> Kind:
    """What Kettle makes of a query's column: a narrow decimal is an Integer or a Number."""
    if decimal := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", column_type):
        digits, places = map(int, decimal.groups())
        if digits <= (15 if places else 18):
            return Kind.NUMBER if places else Kind.INTEGER
    return kind_of(column_type) or Kind.STRING


@built_in
def kettle_type(value: Argument) -> str:
    """Kettle's name for the value's type."""
    return sql.literal(queried_kind(value.type).value)


@built_in
def kettle_as(text: Argument, like: Argument, mask: Argument | None = None) -> str:
    """Constant text, read as a value of the type that `like` has."""
    kind, written = kind_of(like.type) or Kind.STRING, str(text.constant or "")
    style = Style(Kind.STRING, mask=str(mask.constant) if mask else "")
    value = converted(cast(str(text), "text"), style, kind)
    if (places := schema.scale_of(like.type)) is None:
        return value
    if queried_kind(like.type) is Kind.INTEGER:
        return cast(f"trunc({value})", "decimal(38,0)")
    return cast(value, f"decimal(38,{max(places, len(written.partition('.')[2]))})")


@built_in
def kettle_if_null(
    value: Argument, text: Argument, mask: Argument | None = None, *, type: Argument | None = None
) -> str:
    """The value or, if it is null, what the text stands for. `type` leaves other types alone."""
    if type and type.constant != queried_kind(value.type):
        return str(value)
    return f"coalesce({as_its_kind(value)}, {kettle_as(text, value, mask)})"


@built_in
def java_text(value: Argument) -> str:
    """The value as Java's toString gives it."""
    kind, own = queried_kind(value.type), as_its_kind(value)
    if kind is Kind.NUMBER:
        return float_text(cast(own, "float"))
    if kind is Kind.TIMESTAMP:
        return rf"regexp_replace(strftime({own}, '%Y-%m-%d %H:%M:%S.%f'), '(\d)0{{0,5}}$', '\1')"
    return f"decode({own})" if kind is Kind.BINARY else cast(str(value), "text")
