"""The items of a Talend project, and what the .properties beside each says of it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rowmill.importers.library import read_xml
from rowmill.importers.talend.settings import children
from rowmill.model.errors import CheckError

SUFFIX = ".item"
PROJECT_FILE = "talend.project"
_CHILD = re.compile(rb'<[^<>]* name="PROCESS(?::PROCESS_TYPE_PROCESS)?"[^<>]*>')


@dataclass(frozen=True)
class Item:
    path: Path
    name: str
    version: str
    id: str = ""
    kind: str = ""
    """Such as ProcessItem or ContextItem. Nothing if it has no .properties."""
    folder: str = ""
    """Where Studio shows it, among the items of its kind."""
    is_deleted: bool = False
    about: tuple[str, ...] = ()
    """Its purpose and its description."""

    @property
    def rank(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)))

    @cached_property
    def root_tag(self) -> str | None:
        """None for what is not XML, such as a routine."""
        from lxml import etree

        try:
            with self.path.open("rb") as file:
                _, root = next(etree.iterparse(file, ("start",), resolve_entities=False))
        except (etree.XMLSyntaxError, OSError):
            return None
        return str(root.tag).rpartition("}")[2]

    @property
    def is_job(self) -> bool:
        """One that is damaged counts, so that it is told of."""
        return self.root_tag == "ProcessType" if self.root_tag else self.kind == "ProcessItem"


def name_and_version(path: Path) -> tuple[str, str]:
    named = re.fullmatch(r"(.+)_(\d+\.\d+)", path.stem)
    return (named[1], named[2]) if named else (path.stem, "0.1")


def item_at(path: Path) -> Item:
    name, version = name_and_version(path)
    try:
        root = read_xml(path.with_suffix(".properties"))
    except CheckError:  # People often pass a job on without it.
        return Item(path, name, version)
    own, state = (
        dict(found[0].attrib) if (found := children(root, tag)) else {}
        for tag in ("Property", "ItemState")
    )
    kinds = [each.tag.rpartition("}")[2] for each in root if str(each.tag).endswith("Item")]
    about = (own.get(key, "").strip() for key in ("purpose", "description"))
    return Item(
        path,
        own.get("label") or name,
        own.get("version") or version,
        own.get("id", ""),
        next(iter(kinds), ""),
        state.get("path", ""),
        state.get("deleted") == "true",
        tuple(dict.fromkeys(filter(None, about))),
    )


def current(items: Iterable[Item]) -> list[Item]:
    """The highest version of each, unless it is in the recycle bin. Versions share a folder."""
    latest: dict[tuple[Path, str], Item] = {}
    for item in sorted(items, key=lambda each: each.rank):
        latest[item.path.parent, item.id or item.name] = item
    return sorted((e for e in latest.values() if not e.is_deleted), key=lambda each: each.path)


def items_in(folder: Path, *, within: bool = True) -> list[Item]:
    found = sorted(folder.rglob("*") if within else folder.glob("*"))
    # Macs leave such twins of every file on a shared drive or in an archive.
    files = [e for e in found if e.suffix.lower() == SUFFIX and not e.name.startswith("._")]
    return [item_at(each) for each in files if each.is_file()]


@dataclass(frozen=True)
class Repository:
    folder: Path
    within: bool = True
    """False for a folder that nothing shows to be Talend's, which may be anyone's home."""

    @classmethod
    def around(cls, item: Item, roots: Collection[Path]) -> "Repository":
        above = item.path.resolve().parents
        if project := next((each for each in above if (each / PROJECT_FILE).is_file()), None):
            return cls(project)
        own = Path(item.folder).parts
        named = [each for each in reversed(above) if each in roots][:1]
        shown = [above[len(own)]] if own and above[0].parts[-len(own) :] == own else []
        found = [*named, *shown, *(each for each in above if each.name == "process")][:2]
        return cls(min(found)) if found else cls(above[0], within=False)

    @cached_property
    def items(self) -> list[Item]:
        return items_in(self.folder, within=self.within)

    def find(self, reference: str, version: str, parent: Item) -> Item | None:
        """A job by its id or its name, in a version or the latest. Of copies, the nearest."""
        own = parent.path.resolve().parents
        key = reference.rpartition(":")[2]  # Another project's label may come first.
        named = [each for each in self.items if key and key in (each.id, each.name) and each.is_job]
        is_pinned = re.fullmatch(r"\d+\.\d+", version)
        found = [e for e in named if e.version == version] if is_pinned else current(named)
        return max(
            found,
            key=lambda e: (len({*own} & {*e.path.parents}), -len(e.path.parts)),
            default=None,
        )

    def is_child(self, item: Item) -> bool:
        return bool({item.id, item.name} & self._children)

    @cached_property
    def _children(self) -> set[str]:
        """The ids and names that tRunJob nodes hold. To parse every job would be too slow."""
        texts = (each.path.read_bytes() for each in self.items if each.is_job)
        tags = [tag for text in texts if b'"tRunJob"' in text for tag in _CHILD.findall(text)]
        values = [value for tag in tags for value in re.findall(rb' value="([^"]+)"', tag)]
        return {name for each in values for name in re.split("[;:]", each.decode(errors="replace"))}

    @cached_property
    def project(self) -> Any:
        """The element of its talend.project, if it has one."""
        path = self.folder / PROJECT_FILE
        return next(read_xml(path).iter("{*}Project"), None) if path.is_file() else None
