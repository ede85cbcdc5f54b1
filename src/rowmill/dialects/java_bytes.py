"""Values as the bytes that Java writes for them."""

import struct

from rowmill.dialects.kettle_values import Kind, as_its_kind, kind_of
from rowmill.model import schema
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.errors import TypeMismatch
from rowmill.model.functions import in_python


@built_in
def java_bytes(value: Argument) -> str:
    """As Kafka's serializers write it: text in UTF-8, and a number in 8 bytes, highest first."""
    match kind_of(value.type):
        case Kind.INTEGER:
            return f"unhex(lpad(hex({as_its_kind(value)}), 16, '0'))"
        case Kind.NUMBER:
            return f"java_double_bytes({as_its_kind(value)})"
        case Kind.STRING | None:
            return f"encode(({value})::text)"
        case Kind.BINARY:
            return str(value)
    raise TypeMismatch(f"java_bytes() takes no {schema.type_name(value.type)}; make it text first")


@in_python("binary")
def java_double_bytes(value: float) -> bytes:
    return struct.pack(">d", value)
