"""The masks of result rows, which a table in memory does not hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.fields import Fields, Value
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.kettle.source_file import SourceFile


@dataclass
class ResultRows:
    """What a file, with all that it runs, does with them. Names are in lower case."""

    left: dict[str, set[Style]] = field(default_factory=dict)
    """For each field that is no text, by its name and as `column_1`: its masks, or a bare Style."""
    printed: dict[str, Style] = field(default_factory=dict)
    """The fields that entries print, and by which style."""
    readers: dict[str, "SourceFile"] = field(default_factory=dict)

    def leave(self, fields: Fields) -> None:
        for number, (name, style) in enumerate(fields.styles.items(), 1):
            keys = [name.lower(), *[f"column_{number}"] * (not fields.is_open)]
            for key in keys if style.kind is not Kind.STRING else ():
                self.left.setdefault(key, set()).add(_masks(style))

    def text(self, name: str) -> str:
        """An expression for a field as text, which is empty for a null."""
        style, *others = self.left.get(name.lower(), {Style()})
        if others:
            raise Untranslatable(f"the result rows have {name} with several masks", _LOST)
        self.printed[name.lower()] = style
        return f"coalesce({Value(quoted(name), style).to(Kind.STRING)}, '')"

    @property
    def masked(self) -> Mapping[str, set[Style]]:
        return {name: own for name, styles in self.left.items() if (own := styles - {Style()})}

    def take_in(self, child: "ResultRows") -> None:
        """For a file that this one runs, and that was translated without knowing of these masks."""
        for name, styles in child.left.items():
            self.left.setdefault(name, set()).update(styles)
        self.printed, self.readers = child.printed | self.printed, self.readers | child.readers
        for name, styles in self.masked.items():
            if name in child.printed and styles != {child.printed[name]}:
                raise Untranslatable(f"it would print {name} without its mask", _LOST)
        for reader in child.readers.values():
            if any(_heeds(reader, name, each) for name, s in self.masked.items() for each in s):
                raise Untranslatable(f"{reader.path.name} needs the masks of result rows", _LOST)


_LOST = "result rows would lose a mask"


def _masks(style: Style) -> Style:
    """What prints a column of any type as this field. It is bare if no mask is needed."""
    sizes = (-1, -1) if style.mask else (style.length, style.precision)
    kept = {name: getattr(style, name) for name in ("mask", "decimal", "group", "currency", "zone")}
    masks = Style(None, *sizes, **kept, locale=style.locale, words=style.words)
    printed = {
        Value("x", replace(each, kind=style.kind)).to(Kind.STRING) for each in (masks, Style())
    }
    return masks if len(printed) > 1 else Style()


def _heeds(reader: "SourceFile", name: str, style: Style) -> bool:
    """Whether a transformation would come out otherwise if it knew a field's style."""
    if name.startswith("column_"):
        return False
    bare, masked = (
        reader.library.given(reader, Fields({name: each}, is_open=True)).result.content
        for each in (Style(), style)
    )
    return bare != masked
