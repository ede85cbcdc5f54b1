"""The entries of a Kettle job, and where its hops lead from each."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile


@dataclass(eq=False)
class Station:
    """An entry as it stands on the canvas. One entry may stand there several times."""

    name: str
    settings: Settings
    if_true: list["Station"] = field(default_factory=list)
    if_false: list["Station"] = field(default_factory=list)
    disabled: list[str] = field(default_factory=list)
    """The entries that its disabled hops lead to."""
    stays_false: bool = False
    """Whether it ends a path, and hands on that the entry before it was false."""

    @property
    def type(self) -> str:
        return self.settings.text("type")

    @property
    def is_dummy(self) -> bool:
        return self.type == "SPECIAL" and self.settings.flag("dummy")

    @property
    def is_start(self) -> bool:
        return self.type == "SPECIAL" and not self.is_dummy

    @property
    def repeats(self) -> bool:
        return self.is_start and self.settings.flag("repeat")

    @property
    def following(self) -> list["Station"]:
        return [*self.if_true, *self.if_false]


def stations(file: SourceFile) -> list[Station]:
    """In the order of the file, without those that it keeps off the canvas."""
    found: dict[tuple[str, int], Station] = {}
    for each in file.root.each("entries/entry|actions/action"):
        name, copy = each.text("name"), each.number("nr", 0)
        label = name.replace("/", "-").lstrip("#").strip() or each.text("type")
        found.setdefault((name.lower(), copy), Station(label, each))
    for hop in file.root.each("hops/hop"):
        source, target = (
            found.get((hop.text(end).lower(), hop.number(f"{end}_nr", 0))) for end in ("from", "to")
        )
        if source and target:
            _link(source, target, hop)
    linked = {end for each in found.values() if each.following for end in (each, *each.following)}
    drawn = [each for each in found.values() if each in linked or each.settings.flag("draw", True)]
    return _named_apart([*drawn, *_false_ends(drawn)])


def _link(source: Station, target: Station, hop: Settings) -> None:
    is_special, always = source.type == "SPECIAL", hop.flag("unconditional")
    wanted = hop.flag("evaluation", default=True)
    if not hop.flag("enabled", default=True) or (source.is_dummy and not always):
        source.disabled.append(target.name)
        return
    if always or wanted:
        source.if_true.append(target)
    if (always or not wanted) and not is_special:
        source.if_false.append(target)


def _false_ends(stations: list[Station]) -> list[Station]:
    """Kettle's dummy keeps the result that it gets. One that may get either becomes two."""
    added = []
    for end in (each for each in stations if each.is_dummy and not each.following):
        if not any(end in each.if_true for each in stations):
            end.stays_false = any(end in each.if_false for each in stations)
        elif any(end in each.if_false for each in stations):
            added.append(twin := replace(end, name=f"{end.name} (false)", stays_false=True))
            for each in stations:
                each.if_false = [twin if other is end else other for other in each.if_false]
    return added


def _named_apart(stations: list[Station]) -> list[Station]:
    seen = Counter(each.name for each in stations)
    for name in [name for name, count in seen.items() if count > 1]:
        for number, twin in list(enumerate((each for each in stations if each.name == name), 1))[
            1:
        ]:
            twin.name = f"{name} (copy {number})"
    return stations


def reached(
    starts: Iterable[Station],
    ahead: Callable[[Station], list[Station]] = lambda station: station.following,
) -> list[Station]:
    """Depth first, so that a chain of entries stays together."""
    found: dict[Station, None] = {}
    pending = list(starts)[::-1]
    while pending:
        if (station := pending.pop()) not in found:
            found[station] = None
            pending += ahead(station)[::-1]
    return list(found)
