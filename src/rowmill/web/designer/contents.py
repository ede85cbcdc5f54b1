"""A draft as the content of its file, spelt as the file was, with nothing needless added."""

from dataclasses import dataclass
from typing import Any

from rowmill.files import entries
from rowmill.files.job_format import INLINE, INLINE_JOB
from rowmill.files.task_entries import alone
from rowmill.files.yaml_patching import Moved
from rowmill.files.yaml_text import FORMAT_VERSION
from rowmill.files.yaml_writing import Block
from rowmill.model.errors import CheckError
from rowmill.model.options import each
from rowmill.model.resolve import blamed
from rowmill.model.step import Source
from rowmill.web.designer import drafts, ordering
from rowmill.web.designer.drafts import Draft, Entry, Item, Level
from rowmill.web.designer.values import received, sent

_TOP = ("rowmill", "description", "params", "functions", "parallel", "inherit", "expand")
_BEFORE_KIND = ("name", "from", "after", "on_error", "when")
"""Where a key goes that a file did not have."""


def content_of(draft: Draft, old: dict[str, Any]) -> dict[str, Any]:
    """`old` is the content that the draft was made from, if its spelling matters."""
    listed = _listed(draft.entries, old.get(draft.level) or [], draft.level)
    content = {"rowmill": FORMAT_VERSION, **received(draft.settings), draft.level: listed}
    if isinstance(content.get("params"), dict):
        content["params"] = Block(content["params"])
    return _arranged(content, old, [*_TOP, draft.level])


def _listed(given: list[Entry], old: list[Item], level: Level) -> list[Item]:
    spelt = [_Spelling.of(entry, old, level) for entry in given]
    is_old = [entry.origin is not None for entry in given]
    places = ordering.order([each.item for each in spelt], is_old, level)
    spelt = [spelt[place] for place in places]
    items, names = [each.item for each in spelt], [each.entry.name for each in spelt]
    if drafts.has_routes(items) and level == INLINE_JOB:
        for item in filter(drafts.is_on_route, items):
            item["then"] = item.get("then") or []
    for spelling, links in zip(spelt, drafts.implied(items, names, level), strict=True):
        spelling.shorten_links(links, dict(zip(names, items, strict=True)))
    _leave_out_names(spelt, level)
    return [each.finished() for each in spelt]


@dataclass
class _Spelling:
    entry: Entry
    old: Item
    level: Level
    item: Item

    @classmethod
    def of(cls, entry: Entry, olds: list[Item], level: Level) -> "_Spelling":
        if olds and (entry.origin or 0) >= len(olds):
            raise CheckError("it is not in the text that was opened", step=entry.name)
        old = olds[entry.origin] if olds and entry.origin is not None else {}
        with blamed(entry.name, None):
            work = {entry.kind: _work(entry, old, level)} if entry.kind else {}
            return cls(entry, old, level, {"name": entry.name, **received(entry.settings), **work})

    def shorten_links(self, implied: dict[str, Any], items: dict[str, Item]) -> None:
        """Leave out what its place implies, and say so where it has no link but would get one."""
        item, cls = self.item, drafts.class_of(self.entry.kind, self.level)
        for link, assumed in implied.items():
            if link == "after" and item.get("on_error"):
                continue
            given = item.get(link) or ("" if link == "from" else [])
            is_same = given == assumed if link == "from" else each(given) == assumed
            above = items[assumed[0]] if link == "after" else {}
            is_doubtful = above.get("on_error") or above.get("when")
            if is_same and drafts.is_assumed(link, self.old) and not is_doubtful:
                item.pop(link, None)
                item |= {link: None} if self.old.get(link, "") is None else {}
            else:
                item[link] = given if given == self.old.get(link) else alone(given)
        if self.level == INLINE and not implied and cls and not issubclass(cls, Source):
            item.setdefault("from", "")

    def finished(self) -> Item:
        if str(self.old.get("name")) == self.item.get("name"):
            self.item["name"] = self.old["name"]  # It may be a number.
        item = _arranged(self.item, self.old, [*_BEFORE_KIND, self.entry.kind])
        return item if self.entry.origin is None else Moved(self.entry.origin, item)


def _work(entry: Entry, old: Item, level: Level) -> Any:
    """What follows the kind."""
    was = old.get(entry.kind)
    if entry.inner is not None:
        return _listed(entry.inner, was or [], "job" if entry.kind == INLINE_JOB else "flow")
    if entry.kind in old and entry.options == sent(drafts.options_of(old, level)):
        return was
    options, cls = received(entry.options), drafts.class_of(entry.kind, level)
    if not cls or (isinstance(was, dict) and not cls.bare):
        return options
    return entries.shortened(cls, options)


def _leave_out_names(spelt: list[_Spelling], level: Level) -> None:
    """Those that would come about by themselves, unless the file had them or gains a use of one."""
    items = [each.item for each in spelt]
    wanted = [item["name"] for item in items]
    if len(set(wanted)) < len(wanted):
        drafts.names_of(items, level)  # Raises.
    if "" in wanted:
        raise CheckError("a name cannot be empty")
    used = {name for item in items for name in ordering.mentioned(item, wanted)}
    for each_one in spelt:
        if each_one.old.get("name") is None and (each_one.old or each_one.entry.name not in used):
            del each_one.item["name"]
    while (names := drafts.names_of(items, level)) != wanted:
        first = next(n for n, name in enumerate(names) if name != wanted[n])
        items[first]["name"] = wanted[first]


def _arranged(new: Item, old: Item, usual: list[str]) -> Block:
    """Keys keep their order, and a new one goes before the first that usually follows it."""
    keys = [key for key in old if key in new]
    for key in (key for key in new if key not in old):
        rank = usual.index(key) if key in usual else len(usual)
        later = (n for n, other in enumerate(keys) if key in usual and other not in usual[:rank])
        keys.insert(next(later, len(keys)), key)
    return Block({key: new[key] for key in keys})
