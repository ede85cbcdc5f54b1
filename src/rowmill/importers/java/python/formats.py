"""String.format. Python takes its usual specifiers, and a query each of the others."""

import re
from collections.abc import Callable, Sequence

from rowmill.dialects.java_printing import SPECIFIER
from rowmill.importers.java.python.classes import STRING
from rowmill.importers.java.python.conversions import as_text, concatenated
from rowmill.importers.java.python.terms import Term, literal, made

_PLAIN = {"%%": "%", "%n": "\n"}


def formatted(arguments: Sequence[Term], by_query: Callable[[Sequence[Term]], Term]) -> Term:
    form, *values = arguments
    found = list(SPECIFIER.finditer(form.constant)) if form.type == STRING and form.constant else []
    taking = [each for each in found if each[0] not in _PLAIN]
    if not found or len(taking) != len(values) or any(e[1] or "<" in e[2] for e in taking):
        return by_query(arguments)
    pieces, at = [], 0
    for each in found:
        pieces.append(literal(form.constant[at : each.start()] + _PLAIN.get(each[0], ""), STRING))
        if each in taking:
            value = values.pop(0)
            pieces.append(_usual(each[0], value) or by_query([literal(each[0], STRING), value]))
        at = each.end()
    return concatenated(*pieces, literal(form.constant[at:], STRING))


def _usual(specifier: str, value: Term) -> Term | None:
    if value.type.name == "BigInteger" and re.fullmatch(r"%(0[1-9]\d{0,3})?[xXd]", specifier):
        return made(f"format(a, '{specifier[1:]}')", STRING, a=value)
    parts = re.fullmatch(r"%(?:([-0]?)([1-9]\d{0,3}))?(?:(s|d)|\.(\d\d?)f)", specifier)
    if not parts:
        return None
    flag, width, letter, places = parts.groups("")
    kind = value.type.unboxed.name
    if places and kind in ("float", "double", "BigDecimal") and flag != "0":
        text = made(f"java.fixed(a, {int(places)})", STRING, a=value)
    elif letter == "d" and kind in ("int", "long") and flag == "0":
        return made(f"java.zero_padded(a, {width})", STRING, a=value)
    elif flag != "0" and (letter == "s" or (letter == "d" and kind in ("int", "long"))):
        text = as_text(value)
    else:
        return None
    return made(f"java.padded(a, {flag}{width})", STRING, a=text) if width else text
