"""The parameters of a node, a link or a job, which note what has been read of them."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from rowmill.importers.marks import SECRET, without_passwords
from rowmill.importers.translated import Untranslatable

T = TypeVar("T")

_OF_THE_STUDIO = {
    *("ACTIVATE", "START", "STARTABLE", "SUBTREE_START", "END_OF_FLOW", "DUMMY", "UNIQUE_NAME"),
    *("INFORMATION", "COMMENT", "HINT", "LABEL", "CONNECTION_FORMAT", "UPDATE_COMPONENTS"),
    *("TSTATCATCHER_STATS", "MONITOR_CONNECTION", "PREVIEW", "FAMILY", "VERSION", "HELP"),
}


def children(element: Any, tag: str) -> list[Any]:
    """By the local name, since a third of jobs declare a default namespace."""
    return list(element.iterchildren(f"{{*}}{tag}"))


class Settings:
    """Parameters vary with Studio's version, so each is asked for with a default."""

    def __init__(self, element: Any) -> None:
        found = [] if element is None else children(element, "elementParameter")
        self._elements = {each.get("name", ""): each for each in found}
        self._read = set(_OF_THE_STUDIO)

    def has(self, name: str) -> bool:
        return name in self._elements

    def text(self, name: str, default: str = "") -> str:
        """As it is stored, which for most is Java. If absent or empty, the default."""
        self._read.add(name)
        return (self._elements[name].get("value") if self.has(name) else None) or default

    def flag(self, name: str, default: bool = False) -> bool:
        text = self.text(name)
        return text == "true" if text else default

    def choice(self, name: str, meanings: Mapping[str, T], default: str = "") -> T:
        """The meaning of a code. One that is not listed is a gap."""
        if (code := self.text(name, default)) not in meanings:
            raise Untranslatable(f"{name} is {code!r}, which is not supported")
        return meanings[code]

    def table(self, name: str) -> list[dict[str, str]]:
        """Its cells are stored in one run, and a row starts where a column comes again."""
        rows: list[dict[str, str]] = []
        for cell in children(self._elements[name], "elementValue") if self.has(name) else ():
            if not rows or cell.get("elementRef") in rows[-1]:
                rows.append({})
            rows[-1][cell.get("elementRef")] = cell.get("value", "")
        return rows

    def ignore(self, *names: str) -> None:
        """For switches that change no result."""
        self._read.update(names)

    def refuse_unread(self) -> None:
        if unread := ", ".join(self._unread()):
            raise Untranslatable(f"the setting {unread} is not supported")

    def _unread(self) -> Iterator[str]:
        """The switches that are on, and that nothing has asked for."""
        for name, each in self._elements.items():
            is_on = each.get("field") in ("CHECK", "RADIO") and each.get("value") == "true"
            if is_on and name not in self._read and each.get("show") != "false":
                yield name

    def plain(self) -> dict[str, Any]:
        """All that is set, for a person to read, without passwords."""
        shown: dict[str, Any] = {}
        for name, each in self._elements.items():
            value = [_shown(row) for row in self.table(name)] or each.get("value", "")
            if each.get("field") != "PASSWORD" and name not in _OF_THE_STUDIO:
                shown[name] = value
        return _shown(shown)


def _shown(values: Mapping[str, Any]) -> dict[str, Any]:
    """A row of a table may name a secret in one cell and hold it in the next."""
    texts = [each for each in values.values() if isinstance(each, str)]
    names_secret = len(values) <= 3 and any(SECRET.search(each.strip('"')) for each in texts)
    return {
        name: without_passwords(value) if isinstance(value, str) else value
        for name, value in values.items()
        if value not in ("", '""', "false")
        and not (SECRET.search(name) or "enc:" in value or "assword" in value)
        and not (names_secret and "VALUE" in name)
    }
