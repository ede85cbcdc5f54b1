"""Tables in memory."""

from dataclasses import replace

from rowmill.importers.java import conversions
from rowmill.importers.java.values import Value
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column, Node
from rowmill.importers.translated import Untranslatable

_KEEPS_LAST = {"KEEP_ALL": None, "KEEP_FIRST": False, "KEEP_LAST": True}


def _original(draft: Draft, node: Node) -> Node:
    """The tHashOutput that has the table."""
    outputs = {each.name: each for each in draft.job.process.nodes if each.type == "tHashOutput"}
    while node.type == "tHashInput" or node.settings.flag("LINK_WITH"):
        if not (linked := outputs.pop(node.settings.text("LIST"), None)):
            raise Untranslatable("it is linked to no tHashOutput that is on")
        node = linked
    return node


def _by_place(given: list[Column], wanted: list[Column]) -> dict[str, Value]:
    values = [
        *(each.value for each in given),
        *(each.type.default for each in wanted[len(given) :]),
    ]
    return {e.name: conversions.assigned(v, e.type) for e, v in zip(wanted, values, strict=False)}


@component("tHashOutput", carries=True)
def hash_output(node: Draft) -> None:
    """`write_memory`."""
    original = _original(node, node.node)
    beside = [each for each in node.job.wiring.parts[node.node] if each.type == "tHashOutput"]
    if sum(_original(node, each) is original for each in beside) > 1:
        raise Untranslatable("two tHashOutput of one flow that fill one table are not supported")
    appends = node.settings.flag("APPEND", default=True) or original is not node.node
    node.conform()
    rows = node.stream
    if original is not node.node or rows.carried:
        node.stream = replace(rows, carried=())
        node.project(_by_place(node.node.columns, original.columns))
    node.add("write_memory", {"table": original.name, "append": appends})
    node.stream = rows


@component("tHashInput")
def hash_input(node: Draft) -> None:
    """`read_memory`."""
    if not node.settings.flag("LINK_WITH", default=True):
        raise Untranslatable("reading a hash file is not supported")
    original = _original(node, node.node)
    node.add("read_memory", {"table": original.name})
    last = original.settings.choice("KEYS_MANAGEMENT", _KEEPS_LAST, "KEEP_ALL")
    if last is not None and (key := [each.name for each in original.columns if each.is_key]):
        node.add("unique", {"key": key, "last": last})
    if [(e.name, e.type) for e in original.columns] != [
        (e.name, e.type) for e in node.node.columns
    ]:
        node.project(_by_place(original.columns, node.node.columns))
    if node.settings.flag("RELEASE_CACHE"):
        node.after("forget", {"tables": original.name})
