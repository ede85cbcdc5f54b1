"""What Java does with a null, an array, and an object that it compares or prints."""

from functools import partial

from rowmill.dialects.java_floats import float_text
from rowmill.dialects.macros import macro
from rowmill.model import schema, sql
from rowmill.model.built_ins import Argument, built_in, once

ONE_OBJECT = "== asks whether two boxed numbers are one object, which is not known; use equals()"


@built_in
def java_not_null(value: Argument) -> str:
    return f"coalesce({value}, error('NullPointerException'))"


@macro
def java_item(array: str, index: str) -> str:
    """Counted from 0. There must be such an item."""
    failure = "error('ArrayIndexOutOfBoundsException')"
    return f"if({index} < 0 OR {index} >= len({array}), {failure}, {array}[{index} + 1])"


@macro
def java_same(a: str, b: str) -> str:
    """Whether boxed whole numbers are one object. Java has one for each from -128 to 127."""
    return f"""CASE
        WHEN {a} = {b} AND {a} NOT BETWEEN -128 AND 127 THEN error({sql.literal(ONE_OBJECT)})
        ELSE {a} IS NOT DISTINCT FROM {b}
    END"""


@built_in
def java_string(value: Argument) -> str:
    """As toString gives it, where a timestamp is a java.util.Date."""
    kind = value.type
    if schema.is_float(kind):
        return once(value, partial(float_text, is_single=kind == "FLOAT"))
    is_date = schema.family(kind) == "local time"
    return f"java_date_text({value})" if is_date else f"CAST({value} AS VARCHAR)"
