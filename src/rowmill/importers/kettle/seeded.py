"""The values that `java.util.Random` gives from a seed, as expressions."""

from collections.abc import Mapping

from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import INTEGER, NUMBER, TEXT, Value
from rowmill.importers.marks import quoted

_FACTOR, _ADDEND, _BITS = 0x5DEECE66D, 11, 48
_MODULUS = 2**_BITS
_SIGNED = "(({0} >> 16) - ({0} >> 47 << 32))"
_LONG = f"(({_SIGNED.format('{0}')} * {2**32}) + {_SIGNED.format('{1}')})"
_DRAWS = {
    "random number": (2, Value(f"(({{0}} >> 22 << 27) + ({{1}} >> 21)) / {2**53}", NUMBER)),
    "random integer": (1, Value(f"{_SIGNED}::bigint", INTEGER)),
    "random string": (2, Value(f"lower(to_base(abs({_LONG})::bigint, 32))", TEXT)),
}
"""How often each type moves the generator on, and its value from those states."""


def derive(step: Draft, codes: Mapping[str, str], others: Mapping[str, Value]) -> None:
    """Add a field of each type. Those that Java does not draw from the seed are as in `others`."""
    operands.require_one_copy(step)
    state = step.fields.plus(dict.fromkeys(codes, TEXT)).unused("random_state")
    values, drawn = dict(others), 0
    for name, code in codes.items():
        if code in _DRAWS:
            count, form = _DRAWS[code]
            states = [_after(quoted(state), drawn + n + 1) for n in range(count)]
            values[name], drawn = Value(form.sql.format(*states), form.style), drawn + count
    step.add("sequence", {"into": state, "start": 0}, step.fields.plus({state: INTEGER}))
    step.derive({state: Value(_before_row(_first(step), quoted(state), drawn))})
    step.derive(values)
    step.drop([state])


def _first(step: Draft) -> str:
    """A seed that is no whole number counts as 0."""
    text = step.file.variables.sql(step.settings.text("seed"))
    seed = rf"try_cast(regexp_extract({text}, '^[-+]?\d+$') as bigint)"
    return f"(xor(coalesce({seed}, 0), {_FACTOR}) & {_MODULUS - 1})::hugeint"


def _leap(draws: int) -> tuple[int, int]:
    """The factor and the addend that stand for so many draws."""
    factor, addend = 1, 0
    for _ in range(draws):
        factor, addend = factor * _FACTOR % _MODULUS, (addend * _FACTOR + _ADDEND) % _MODULUS
    return factor, addend


def _after(state: str, draws: int) -> str:
    factor, addend = _leap(draws)
    return f"(({state}::hugeint * {factor} + {addend}) % {_MODULUS})"


def _before_row(first: str, row: str, draws: int) -> str:
    """A leap over one row is doubled again and again, and taken for each bit of the number."""
    factor, addend = _leap(draws)
    taken = f"if(({row} >> place[1]::bigint) & 1 = 1, s[1] * s[2] + s[3], s[1])"
    moved = ", ".join(f"({n}) % {_MODULUS}" for n in (taken, "s[2] * s[2]", "(s[2] + 1) * s[3]"))
    places = f"[[n::hugeint] for n in range(length(bin({row})))]"
    return f"list_reduce({places}, lambda s, place: [{moved}], [{first}, {factor}, {addend}])[1]"
