"""The calculations of Kettle's Calculator whose result has the type of their first operand."""

from collections.abc import Sequence
from dataclasses import replace

from rowmill.dialects.kettle_values import (
    MOMENTS,
    NUMBERS,
    Kind,
    Style,
    as_its_kind,
    cast,
    converted,
    kind_of,
    operand,
    rounded_to,
)
from rowmill.model.built_ins import Argument, built_in, constants
from rowmill.model.errors import TypeMismatch

Operand = tuple[str, Style]

_EXACT = {
    "ADD": "{a} + {b}",
    "ADD3": "{a} + {b} + {c}",
    "SUBTRACT": "{a} - {b}",
    "ABS": "abs({a})",
    "CEIL": "ceil({a})",
    "FLOOR": "floor({a})",
    "REMAINDER": "{a} % {b}",
    "ROUND_1": "floor({a} + 0.5)",
    "ROUND_STD_1": "round({a})",
    "ROUND_2": "java_round({a}, {whole_b}, 'half_ceiling')",
    "ROUND_STD_2": "java_round({a}, {whole_b}, 'half_up')",
    "ROUND_CUSTOM_1": "java_round({a}, 0, {whole_b})",
    "ROUND_CUSTOM_2": "java_round({a}, {whole_b}, {whole_c})",
}
_PRODUCTS = {
    "MULTIPLY": "{a} * {b}",
    "SQUARE": "{a} * {a}",
    "COMBINATION_1": "{a} + {b} * {c}",
}
_TEMPLATES: dict[Kind | None, dict[str, str]] = {
    Kind.INTEGER: {
        **_EXACT,
        **_PRODUCTS,
        **dict.fromkeys(["CEIL", "FLOOR", "ROUND_1", "ROUND_STD_1"], "{a}"),
        "DIVIDE": "{a} // {b}",
        "PERCENT_1": "100 * {a} // {b}",
        "PERCENT_2": "{a} - {a} * {b} // 100",
        "PERCENT_3": "{a} + {a} * {b} // 100",
        "SQUARE_ROOT": "round(sqrt({a}))::bigint",
        "COMBINATION_2": "round(sqrt({a} * {a} + {b} // {b}))::bigint",  # As Kettle has it.
    },
    Kind.NUMBER: {
        **_EXACT,
        **_PRODUCTS,
        "DIVIDE": "java_divide({a}, {b})",
        "PERCENT_1": "java_divide(100 * {a}, {b})",
        "PERCENT_2": "{a} - {a} * {b} / 100",
        "PERCENT_3": "{a} + {a} * {b} / 100",
        "SQUARE_ROOT": "sqrt(if({a} < 0, 'nan'::double, {a}))",
        "COMBINATION_2": "sqrt({a} * {a} + {b} * {b})",
    },
    Kind.BIG_NUMBER: {
        **_EXACT,
        "MULTIPLY": "kettle_product({a}, {b})",
        "SQUARE": "kettle_product({a}, {a})",
        "COMBINATION_1": "{a} + kettle_product({b}, {c})",
        "DIVIDE": "kettle_quotient({a}, {b})",
        "PERCENT_1": "kettle_quotient(kettle_product({a}, 100), {b})",
        "PERCENT_2": "{a} - kettle_quotient(kettle_product({a}, {b}), 100)",
        "PERCENT_3": "{a} + kettle_quotient(kettle_product({a}, {b}), 100)",
        "SQUARE_ROOT": 'kettle_big_number(sqrt({a}), "precision" := 18)',
        "COMBINATION_2": 'kettle_big_number(sqrt({a} ^ 2 + {b} ^ 2), "precision" := 18)',
    },
    Kind.STRING: {
        "ADD": "{a} || {b}",
        "ADD3": "{a} || {b} || {c}",
        "MULTIPLY": "repeat({a}, if({whole_b} < 0, 1, {whole_b}))",
    },
    Kind.BOOLEAN: {
        "ADD": "{a}::int + {b}::int > 0",
        "ADD3": "{a}::int + {b}::int + {c}::int > 0",
    },
}
CODES = {*_TEMPLATES[Kind.NUMBER], "NVL"}
_DIGITS = 16


def calculated(code: str, operands: Sequence[Operand]) -> Operand:
    """The first operand's kind must be known."""
    kinds = [style.kind for _, style in operands]
    if code == "MULTIPLY" and kinds[0] in NUMBERS and kinds[1:] == [Kind.STRING]:
        return calculated(code, operands[::-1])
    kind = Kind.INTEGER if code == "SUBTRACT" and kinds[0] not in NUMBERS else kinds[0]
    template = "coalesce({a}, {b})" if code == "NVL" else _TEMPLATES.get(kind, {}).get(code)
    if kind is None or template is None:
        raise TypeMismatch(f"Kettle's {code} takes no {kinds[0]}")
    values = {}
    for letter, (value, style) in zip("abc", operands, strict=False):
        for name, wanted in ((letter, kind), (f"whole_{letter}", Kind.INTEGER)):
            if f"{{{name}}}" in template:
                is_alike = style.kind in MOMENTS and wanted in MOMENTS
                values[name] = operand(value if is_alike else converted(value, style, wanted))
    try:
        return template.format(**values), Style(kind)
    except KeyError:
        raise TypeMismatch(f"Kettle's {code} needs another field") from None


@built_in
def kettle_calculate(code: Argument, *values: Argument, **styles: Argument) -> str:
    """`b := {mask: '0.0'}` tells how the second operand is read or printed."""
    given = constants(styles, "abc")
    operands = [
        (as_its_kind(value), Style(kind_of(value.type), **given.get(letter, {})))
        for letter, value in zip("abc", values, strict=False)
    ]
    (first, style), *others = operands
    if style.kind is None:
        return others[0][0] if code.constant == "NVL" else "NULL"
    known = [(value, replace(own, kind=own.kind or style.kind)) for value, own in others]
    return calculated(str(code.constant), [(first, style), *known])[0]


def _in_digits(a: Argument, operator: str, b: Argument) -> str:
    digits = (
        f"_big_decimal({cast(str(a), 'text')}, '{operator}', {cast(str(b), 'text')}, {_DIGITS})"
    )
    return rounded_to(digits, "decimal(38,18)")


@built_in
def kettle_product(a: Argument, b: Argument) -> str:
    return _in_digits(a, "*", b)


@built_in
def kettle_quotient(a: Argument, b: Argument) -> str:
    return _in_digits(a, "/", b)
