"""The columns of a query's result, as JDBC's getters give them whatever their own types are."""

from collections.abc import Callable

from rowmill.model import schema, session, sql
from rowmill.model.built_ins import Argument, built_in, constants
from rowmill.model.errors import CheckError, unknown

_WHOLE = {"Byte": "TINYINT", "Short": "SMALLINT", "Integer": "INTEGER", "Long": "BIGINT"}
_TRUE = "('1', 't', 'true', 'y', 'yes', 'on')"


@built_in
def talend_result(value: Argument, kind: Argument, **options: Argument) -> str:
    """`kind` is the name of a class. If it is `required`, a null fails its row."""
    readers: dict[str, Callable[[str, str, str], str]] = {
        **dict.fromkeys(_WHOLE, _whole),
        **dict.fromkeys(("Double", "Float"), _floating),
        "Boolean": _boolean,
        "Date": _date,
        "byte[]": _bytes,
    }
    if (name := str(kind.constant)) not in readers:
        raise CheckError(unknown("class", name, readers))
    is_untyped = value.type == schema.NOTHING
    given = f"CAST({value} AS VARCHAR)" if is_untyped else f"({value})"
    result = readers[name](given, schema.TEXT if is_untyped else value.type, name)
    if constants(options, ("required",)).get("required"):
        return f"coalesce({result}, error({sql.literal(f'{value} is null, but not nullable')}))"
    return result


def _whole(value: str, source: str, name: str) -> str:
    """A fraction is cut off."""
    if source == schema.TEXT:
        value = f"CAST({value} AS DECIMAL(38,19))"
    if not (schema.is_integer(source) or source == schema.BOOLEAN):
        value = f"trunc({value})"
    return f"CAST(CAST({value} AS {_WHOLE[name]}) AS BIGINT)"


def _floating(value: str, source: str, name: str) -> str:
    """A server sends digits, so 0.1 stays 0.1 in a wider type."""
    is_digits = source == "FLOAT" or schema.scale_of(source) is not None
    given = f"CAST({value} AS VARCHAR)" if is_digits else value
    return f"cast_to_type({given}, NULL::{'double' if name == 'Double' else 'float4'})"


def _boolean(value: str, source: str, _: str) -> str:
    if source == schema.TEXT:
        return f"lower(trim({value})) IN {_TRUE}"
    return value if source == schema.BOOLEAN else f"{value} <> 0"


def _date(value: str, source: str, _: str) -> str:
    """SQLite's driver keeps a time as its milliseconds, and MySQL has a type for a mere year."""

    def local(instant: str) -> str:
        return f"timezone({sql.literal(session.own_zone())}, {instant})"

    if source == schema.TEXT:
        counted = local(f"timezone('UTC', epoch_ms(TRY_CAST({value} AS BIGINT)))")
        value = f"coalesce({counted}, CAST(if({counted} IS NULL, {value}, NULL) AS TIMESTAMP))"
    elif source == schema.TIMESTAMPTZ:
        value = local(value)
    elif source == schema.TIME:
        value = f"DATE '1970-01-01' + {value}"
    elif schema.is_integer(source):
        value = f"make_date({value}, 1, 1)"
    return f"date_trunc('millisecond', CAST({value} AS TIMESTAMP))"


def _bytes(value: str, source: str, _: str) -> str:
    return value if source == "BLOB" else f"encode(CAST({value} AS VARCHAR))"
