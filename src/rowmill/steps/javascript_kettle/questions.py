"""What the library asks of Python, which has Java's masks and the character sets."""

import json
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from html.entities import codepoint2name
from typing import Any

from rowmill.dialects.java_date_masks import DateMask, date_mask
from rowmill.dialects.java_date_reading import read_date
from rowmill.dialects.java_number_masks import NumberMask, number_mask
from rowmill.model import session
from rowmill.model.errors import CheckError

_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
_MARKS = {
    **dict.fromkeys(["", "en", "ja", "ko", "us", "zh"], ".,"),
    **dict.fromkeys(["da", "de", "el", "es", "it", "nl", "pt", "ro", "tr"], ",."),
    **dict.fromkeys(["cs", "fi", "fr", "hu", "no", "pl", "ru", "sk", "sv"], ",\xa0"),
}
"""The decimal and grouping marks of a language."""
Options = dict[str, Any]


def answer(question: bytes) -> bytes:
    """An `error` is one that Java would raise too. A `lack` is rowmill's own."""
    name, *arguments = json.loads(question)
    try:
        found = {"value": _ANSWERS[name](*arguments)}
    except CheckError as error:
        found = {"lack": error.cause}
    except (OverflowError, LookupError) as error:
        found = {"lack": str(error)}
    except ValueError as error:
        found = {"error": str(error)}
    return json.dumps(found).encode() + b"\n"


def dates(mask: str, options: Options) -> DateMask:
    locale = options.get("locale", "")
    return date_mask(mask, "" if locale in ("en", "us") else locale, options.get("zone", ""))


def numbers(mask: str, options: Options) -> NumberMask:
    if (locale := options.get("locale", "")) not in _MARKS:
        raise CheckError(f"numbers in the locale {locale}")
    point, group = options.get("decimal") or _MARKS[locale][0], options.get("group")
    return number_mask(mask, point[0], (group or _MARKS[locale][1])[0], options.get("currency", ""))


def _format_date(time: int | None, mask: str, options: Options) -> str:
    return dates(mask, options).printed(_EPOCH + (time or 0) * _MILLISECOND, False)


def _parse_date(text: str, mask: str, options: Options) -> int:
    moment = read_date(text, dates(mask, options), options.get("lenient", True))
    return (moment - _EPOCH) // _MILLISECOND


def _format_number(digits: str, mask: str, options: Options) -> str:
    return numbers(mask, options).printed((Decimal if options.get("exact") else float)(digits))


def _is_decodable(text: str, charset: str) -> bool:
    try:
        text.encode().decode(charset)
    except (LookupError, ValueError):
        return False
    return True


_ANSWERS: dict[str, Callable[..., object]] = {
    "format_date": _format_date,
    "parse_date": _parse_date,
    "own_zone": lambda: session.own_zone(),
    "format_number": _format_number,
    "parse_number": lambda text, mask, options: str(numbers(mask, options).read(text, True)),
    "encode": lambda text, charset: text.encode(charset, "replace").hex(),
    "decode": lambda digits, charset: bytes.fromhex(digits).decode(charset, "replace"),
    "is_decodable": _is_decodable,
    "html_entities": lambda: {chr(code): name for code, name in codepoint2name.items()},
    "uuid": lambda: str(uuid.uuid4()),
}
