"""The XML of a step or a job entry, which notes what has been read of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rowmill.importers.marks import SECRET, without_passwords
from rowmill.importers.translated import Untranslatable

T = TypeVar("T")

_UNSET = {"", "n", "false", "0", "-1", "-2", "none"}


@dataclass(frozen=True)
class Settings:
    """A path is an XPath, so `target_step|target_transform` takes either tool's spelling."""

    element: Any
    _read: set[Any] = field(default_factory=set)

    @property
    def line(self) -> int:
        return int(self.element.sourceline)

    def text(self, path: str = ".", default: str = "") -> str:
        """As it is written, with any variables still in it. An empty tag gives the default."""
        found = self.element.xpath(path)
        self._read.update(found)
        return next(filter(None, (each.text for each in found if not len(each))), default)

    def flag(self, path: str, default: bool = False) -> bool:
        text = self.text(path).strip().upper()
        return text in ("Y", "YES", "TRUE") if text else default

    def number(self, path: str, default: int = -1) -> int:
        text = self.text(path).strip()
        if re.search(r"\$\{.+\}|%%.+%%", text):
            raise Untranslatable(f"{path.partition('|')[0]} is a variable, which is not supported")
        return int(text) if re.fullmatch(r"[-+]?\d{1,18}", text) else default

    def choice(self, path: str, meanings: Mapping[str, T], default: str = "") -> T:
        """The meaning of a code, in any case. One that is not listed is a gap."""
        code = self.text(path, default)
        for known, meaning in meanings.items():
            if known.lower() == code.strip().lower():
                return meaning
        raise Untranslatable(f"{path.partition('|')[0]} is {code!r}, which is not supported")

    def has(self, path: str) -> bool:
        return bool(self.element.xpath(path))

    def each(self, path: str) -> list["Settings"]:
        return [Settings(found, self._read) for found in self.element.xpath(path)]

    def ignore(self, *paths: str) -> None:
        """For settings that change no result."""
        for path in paths:
            self._read.update(part for each in self.element.xpath(path) for part in each.iter())

    def unread(self) -> Iterator[str]:
        """The paths of the settings that are on, and that nothing has asked for."""
        for each in self.element.iterdescendants():
            is_on = not len(each) and (each.text or "").strip().lower() not in _UNSET
            if is_on and each not in self._read:
                inner = [*each.iterancestors()][: -len([*self.element.iterancestors()]) - 1]
                yield "/".join(part.tag for part in (*reversed(inner), each))

    def plain(self) -> dict[str, Any]:
        """All that is set, for a person to read, without passwords."""
        return _plain(self.element) or {}


def _plain(element: Any) -> Any:
    if not len(element):
        return without_passwords(element.text) if (element.text or "").strip() else None
    names_secret = any(SECRET.search(each.text or "") for each in element.xpath("name|property"))
    parts: dict[str, list[Any]] = {}
    for child in element:
        is_secret = SECRET.search(child.tag) or (child.text or "").startswith("Encrypted")
        is_secret = is_secret or (names_secret and child.tag in ("value", "input"))
        if not is_secret and (value := _plain(child)):
            parts.setdefault(child.tag, []).append(value)
    return {tag: values[0] if len(values) == 1 else values for tag, values in parts.items()}
