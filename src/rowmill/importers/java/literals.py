"""Java's literals as constants."""

import re

from tree_sitter import Node

from rowmill.importers.java import syntax
from rowmill.importers.java.conversions import in_range
from rowmill.importers.java.values import (
    BITS,
    BOOLEAN,
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    NULL,
    STRING,
    Value,
    constant,
)

_RADIXES = {"decimal": 10, "hex": 16, "octal": 8, "binary": 2}
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3][0-7]{2}|[0-7]{1,2})|(.))", re.DOTALL)
_ESCAPED = dict(zip("btnfrs\"'\\", "\b\t\n\f\r \"'\\", strict=True))
_LONGEST_NUMBER = 400


def literal(node: Node) -> Value | None:
    """None if the node is no literal."""
    match node.type.split("_"):
        case ["true" | "false"]:
            return constant(node.type == "true", BOOLEAN)
        case ["null", "literal"]:
            return constant(None, NULL)
        case ["string", "literal"]:
            return constant(quoted(node), STRING)
        case ["character", "literal"]:
            if len(quoted(node)) != 1:
                raise syntax.unsupported(node, "a char that is not one character")
            return constant(quoted(node), CHAR)
        case [radix, "integer", "literal"]:
            return _whole(node, _RADIXES[radix])
        case [radix, "floating", "point", "literal"]:
            written = _digits(node)
            digits = written.rstrip("fd")
            number = float.fromhex(digits) if radix == "hex" else float(digits)
            return constant(number, FLOAT if written.endswith("f") else DOUBLE)
    return None


def quoted(node: Node) -> str:
    """The text of a string or a character."""

    def unescaped(escape: re.Match[str]) -> str:
        hexadecimal, octal, letter = escape.groups()
        if letter and letter not in _ESCAPED:
            raise syntax.unsupported(node, "an escape that Java does not have")
        return _ESCAPED.get(letter) or chr(int(hexadecimal or octal, 16 if hexadecimal else 8))

    if syntax.text(node).startswith('"""'):
        raise syntax.unsupported(node, "a text block")
    units = _ESCAPE.sub(unescaped, syntax.text(node)[1:-1])
    try:
        return units.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise syntax.unsupported(node, "half of a surrogate pair") from None


def _digits(node: Node) -> str:
    if len(syntax.text(node)) > _LONGEST_NUMBER:
        raise syntax.unsupported(node, "a number too large for its type")
    return syntax.text(node).lower().replace("_", "")


def _whole(node: Node, radix: int) -> Value:
    written = _digits(node)
    kind = LONG if written.endswith("l") else INT
    number, bits = int(written.removesuffix("l"), radix), BITS[kind.kind]
    is_negated = node.parent is not None and node.parent.type == "unary_expression"
    if number >= (2 ** (bits - 1) + is_negated if radix == 10 else 2**bits):
        raise syntax.unsupported(node, "a number too large for its type")
    return constant(in_range(number, kind.kind), kind)
