"""Text escaped and encoded as Java's common libraries do it."""

import base64
import re
import unicodedata
from collections.abc import Callable, Mapping
from html.entities import codepoint2name
from urllib.parse import quote_plus, unquote_plus

from rowmill.dialects.java_strings import units
from rowmill.model.functions import pure

ENCODINGS = ("utf-8", "ascii", "utf-16-be", "utf-16-le", "cp1252", "iso8859-1", "iso8859-15")
"""Those that Java and Python both know, and read alike."""
_XML = {34: "quot", 38: "amp", 39: "apos", 60: "lt", 62: "gt"}
_UTF16 = ("utf-16-be", "surrogatepass")


def _units(text: str) -> list[int]:
    return [*map(ord, units(text))]


def _paired(text: str) -> str:
    return text.encode(*_UTF16).decode("utf-16-be", "replace")


def _escaped(text: str, names: Mapping[int, str]) -> str:
    return "".join(
        f"&{names[unit]};" if unit in names else chr(unit) if unit < 128 else f"&#{unit};"
        for unit in _units(text)
    )


def _unescaped(text: str, names: Mapping[int, str]) -> str:
    codes = {name: code for code, name in names.items()}

    def character(found: re.Match[str]) -> str:
        code = (
            codes.get(found[3], -1)
            if found[3]
            else int(found[1] or found[2], 10 if found[1] else 16)
        )
        return chr(code) if 0 <= code <= 0xFFFF else found[0]

    return _paired(re.sub(r"&(?:#(\d+)|#[xX]([0-9a-fA-F]+)|(\w+));", character, text))


def _from_hex(digits: str, width: int) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]*", digits):
        raise ValueError(f"{digits!r} is not hexadecimal")
    digits = "0" * (-len(digits) % width) + digits
    return _paired("".join(chr(int(each, 16)) for each in re.findall("." * width, digits)))


_Pair = tuple[Callable[[str], str], Callable[[str], str]]
_FORMS: dict[str, _Pair] = {
    "xml": (lambda text: _escaped(text, _XML), lambda text: _unescaped(text, _XML)),
    "html": (
        lambda text: _escaped(text, codepoint2name),
        lambda text: _unescaped(text, codepoint2name),
    ),
    "url": (lambda text: quote_plus(text, "*").replace("~", "%7E"), unquote_plus),
    "hex2": (
        lambda text: bytes(unit & 0xFF for unit in _units(text)).hex().upper(),
        lambda text: _from_hex(text, 2),
    ),
    "hex4": (lambda text: text.encode(*_UTF16).hex().upper(), lambda text: _from_hex(text, 4)),
}


def _form(name: str) -> _Pair:
    if name not in _FORMS:
        raise ValueError(f"the form should be one of {', '.join(_FORMS)}")
    return _FORMS[name]


@pure("text")
def java_encode(text: str, form: str) -> str:
    return _form(form)[0](text)


@pure("text")
def java_decode(text: str, form: str) -> str:
    return _form(form)[1](text)


@pure("binary")
def java_encoded(text: str, encoding: str) -> bytes:
    return text.encode(encoding, "replace")


@pure("text")
def java_decoded(data: bytes, encoding: str) -> str:
    return data.decode(encoding, "replace")


@pure("binary")
def java_from_base64(text: str) -> bytes:
    """The padding may be left out."""
    padding = "" if "=" in text else "=" * (-len(text) % 4)
    if len(text + padding) % 4 or not re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text + padding):
        raise ValueError(f"IllegalArgumentException: {text!r} is not Base64")
    return base64.b64decode(text + padding)


@pure("text")
def java_normalized(text: str, form: str) -> str:
    return unicodedata.normalize(form, text)  # type: ignore[arg-type]


@pure("text")
def java_capitalize(text: str, separators: str) -> str:
    first = rf"(?s)(?<![^{re.escape(separators)}])."
    return re.sub(first, lambda found: found[0].title()[0], text.lower())


@pure("text")
def java_title(text: str) -> str:
    """With its first character in title case, if that is one character too."""
    first = text[:1].title()
    return first + text[1:] if len(first) == 1 else text
