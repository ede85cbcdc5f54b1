"""Plain values as YAML that reads back as the same values."""

import base64
import io
import re
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from rowmill.files.yaml_faults import lookalike_in
from rowmill.files.yaml_text import TAG
from rowmill.model.errors import CheckError

_SHORT = 70
_SPECIAL_IN_OLDER_YAML = re.compile(r"(?i)yes|no|on|off|[-+]?\d[\d_]*(:\d\d?)+(\.\d*)?")


class Block(dict[str, Any]):
    """A mapping that is written a key to a line, however short."""


class Indents(NamedTuple):
    """How far a key or a dash stands to the right of the key that holds it."""

    key: int = 2
    dash: int = 2


class _Dashed(list[Any]):
    pass


class _Bracketed(list[Any]):
    pass


def text_of(content: dict[str, Any], indents: Indents | None = None) -> str:
    return _dumped(Block(content), indents or Indents())


def item_text(item: Any, indents: Indents) -> str:
    """The lines of one item of a list, with its dash at the margin."""
    lines = _dumped({"_": _Dashed([item])}, indents).partition("\n")[2]
    return re.sub(f"(?m)^ {{{indents.dash}}}", "", lines)


def inline(value: Any) -> str:
    """On one line, and fit to stand within brackets."""
    return _dumped(_Bracketed([value]), Indents())[1:-2]


def spelt(scalar: Any) -> str:
    """On one line, as `value_of` reads it.

    >>> spelt(Decimal("1.50")), spelt(1.5), spelt(date(2024, 2, 29))
    ('1.50', '1.5e0', '2024-02-29')
    """
    line, _, more = text_of({"_": scalar}).partition("\n")
    return inline(scalar) if more else line.removeprefix("_: ")


def _dumped(value: Any, indents: Indents) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.indent(mapping=indents.key, sequence=indents.dash + 2, offset=indents.dash)
    yaml.width, yaml.allow_unicode = 1_000_000, True
    yaml.brace_single_entry_mapping_in_flow_sequence = True
    text = io.StringIO()
    yaml.dump(value, text)
    return text.getvalue()


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> Any:
        match data:
            case str():
                return self.represent_scalar(TAG + "str", str(data), _style(data))
            case _Dashed() | _Bracketed():
                bracketed = isinstance(data, _Bracketed)
                return self.represent_sequence(TAG + "seq", data, flow_style=bracketed)
            case list() | tuple():
                return self.represent_sequence(TAG + "seq", data, flow_style=_is_short(data))
            case dict():
                short = _is_short([*data, *data.values()]) and not isinstance(data, Block)
                return self.represent_mapping(TAG + "map", list(data.items()), flow_style=short)
        return self.represent_scalar(*_tagged(data))


def _style(text: str) -> str | None:
    if re.match(r"(?s)\S.*\n.*\S", text) and re.sub("[\n\t]", "", text).isprintable():
        return '"' if text.endswith("\n\n") else "|"
    if not text.isprintable():
        return '"'
    # Within brackets, the emitter would leave bare what the parser takes for punctuation.
    needs_quotes = _SPECIAL_IN_OLDER_YAML.fullmatch(text) or text.startswith(("?", ":"))
    return "'" if needs_quotes or lookalike_in(text) else None


def _tagged(value: object) -> tuple[str, str]:
    match value:
        case None:
            return TAG + "null", "null"
        case bool():
            return TAG + "bool", str(value).lower()
        case int():
            return TAG + "int", str(int(value))
        case Decimal():
            return TAG + "float" if "." in f"{value:f}" else "!decimal", f"{value:f}"
        case float():
            return TAG + "float", _with_exponent(float(value))
        case date():
            return TAG + "timestamp", str(value)
        case time():
            return "!time", str(value)
        case bytes():
            return TAG + "binary", base64.b64encode(value).decode()
    raise CheckError(f"YAML cannot hold a value of type {type(value).__name__}")


def _with_exponent(number: float) -> str:
    """Without one, it would be read as a decimal."""
    special = {"inf": ".inf", "-inf": "-.inf", "nan": ".nan"}
    digits, _, power = f"{Decimal(repr(number)).normalize():e}".partition("e")
    point = "" if "." in digits else ".0"
    return special.get(repr(number)) or f"{digits}{point}e{int(power)}"


def _is_short(items: Sequence[Any]) -> bool:
    flat = not any(isinstance(item, dict | list) or "\n" in str(item) for item in items)
    return flat and sum(len(str(item)) + 3 for item in items) <= _SHORT
