"""What is known of a stream's fields before anything runs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from rowmill.dialects import kettle_values
from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import schema, sql
from rowmill.model.errors import CheckError, unknown
from rowmill.model.expression import Bindings
from rowmill.model.structure import value_of

TEXT = Style(Kind.STRING)
INTEGER = Style(Kind.INTEGER)
NUMBER = Style(Kind.NUMBER)
DATE = Style(Kind.DATE)
BOOLEAN = Style(Kind.BOOLEAN)

_NUMBERED = ("None", "Number", "String", "Date", "Boolean", "Integer", "BigNumber", "", "Binary")
KINDS: dict[str, Kind | None] = {
    **dict.fromkeys(["", "-", "None", "0", "-1"]),
    **{kind.value: kind for kind in Kind},
    **{str(n): Kind(name) for n, name in enumerate(_NUMBERED) if n and name},
    "9": Kind.TIMESTAMP,
    "Internet Address": Kind.STRING,
    "JSON": Kind.STRING,
}
_TRIMS = {name: name for name in ("none", "left", "right", "both")} | {"": "none"}
_TRIMS |= dict(zip("0123", ("none", "left", "right", "both"), strict=True))


def style_of(settings: Settings, kind: str = "type") -> Style:
    """A field's style, from the tags that most steps use."""
    mask = settings.text("format|mask|conversion_mask")
    return Style(
        settings.choice(kind, KINDS),
        settings.number("length"),
        settings.number("precision"),
        mask,
        settings.text("decimal|decimal_symbol"),
        settings.text("group|grouping_symbol"),
        settings.text("currency|currency_symbol"),
        settings.choice("trim_type|trimtype", _TRIMS),
        rounding=settings.text("roundingType"),
        words=kettle_values.words_in(mask) if settings.has("ancestor::pipeline") else "",
    )


@dataclass(frozen=True)
class Value:
    """An expression, and its style. In an f-string it is its SQL."""

    sql: str
    style: Style = field(default_factory=Style)

    def __str__(self) -> str:
        return self.sql

    @property
    def kind(self) -> Kind | None:
        return self.style.kind

    def to(self, kind: Kind | None) -> "Value":
        """As another kind, by its own mask."""
        if kind is None or kind is self.kind:
            return self
        return Value(kettle_values.converted(self.sql, self.style, kind), Style(kind))

    def read_as(self, style: Style) -> "Value":
        """As a field of this style, whose mask reads text or prints it."""
        converted = Value(self.sql, replace(style, kind=self.kind)).to(style.kind)
        return Value(converted.sql, style if style.kind else self.style)


def parsed(text: str | None, style: Style) -> Any:
    """What a constant in a step's settings stands for."""
    if not text or style.kind in (Kind.STRING, None):
        return text or None
    try:
        value = value_of(Value(sql.literal(text), TEXT).read_as(style).sql, Bindings())
    except CheckError:
        cause = f"{text!r} is no {style.kind}{style.mask and f' of the form {style.mask}'}"
        raise Untranslatable(cause, "a constant does not fit its type") from None
    return Decimal(f"{value:f}".rstrip("0").rstrip(".")) if isinstance(value, Decimal) else value


def constant(text: str | None, style: Style) -> Value:
    """A constant in a step's settings, as an expression of its type."""
    value, style = parsed(text, style), style if style.kind else TEXT
    if isinstance(value, str | bool | datetime):
        return Value(sql.literal(value), style)
    if isinstance(value, float):
        is_plain = re.fullmatch(r"\d+\.\d+", repr(value))
        return Value(f"{value!r}e0" if is_plain else sql.literal(value), style)
    return Value(kettle_values.cast(sql.literal(value), style.type), style)


class Unproven(str):
    """The name of a new field, which one that only a run can tell may have already."""


@dataclass(frozen=True)
class Fields:
    """Names ignore case, as in Kettle."""

    styles: Mapping[str, Style] = field(default_factory=dict)
    is_open: bool = False
    """Whether there may be others, before these, that only a run can tell."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.styles)

    def __contains__(self, name: str) -> bool:
        return schema.find(name, self.styles) is not None

    def __getitem__(self, name: str) -> Value:
        found = self.name(name)
        return Value(quoted(found), self.styles.get(found, Style()))

    def name(self, name: str) -> str:
        """The field as the stream spells it."""
        if (found := schema.find(name, self.styles)) or (self.is_open and name):
            return found or name
        raise Untranslatable(unknown("field", name, self.styles), "a field is not in the stream")

    def unused(self, name: str) -> str:
        """What Kettle calls a new field of this name: `total_1`, if there is a `total`."""
        if not name:
            raise Untranslatable("a new field has no name")
        found, number = name, 0
        while found in self:
            number += 1
            found = f"{name}_{number}"
        return Unproven(found) if self.is_open else found

    def unproven(self, before: "Fields") -> list[str]:
        return [str(name) for name in self if isinstance(name, Unproven) and name not in before]

    def plus(self, styles: Mapping[str, Style]) -> "Fields":
        """With these added at the end, or replaced where they stand."""
        spelt = {name.lower(): name for name in styles}
        kept = {spelt.get(name.lower(), name): style for name, style in self.styles.items()}
        return Fields({**kept, **styles}, self.is_open)

    def without(self, names: Iterable[str]) -> "Fields":
        gone = {name.lower() for name in names}
        return Fields({n: s for n, s in self.styles.items() if n.lower() not in gone}, self.is_open)

    def only(self, names: Iterable[str]) -> "Fields":
        return Fields({self.name(name): self[name].style for name in names})

    def renamed(self, names: Mapping[str, str]) -> "Fields":
        """`names` goes from old to new."""
        styles = {**self.styles, **{self.name(old): self[old].style for old in names}}
        new = {old.lower(): name for old, name in names.items()}
        return Fields({new.get(n.lower(), n): style for n, style in styles.items()}, self.is_open)


UNKNOWN = Fields(is_open=True)


@dataclass(frozen=True)
class Stream:
    ref: str
    """What an option of another step calls it."""
    fields: Fields

    def port(self, name: str) -> "Stream":
        return replace(self, ref=f"{self.ref}.{name}")
