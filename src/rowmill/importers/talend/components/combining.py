"""Components that make one stream of several, other than tMap."""

from dataclasses import replace

from rowmill.importers.java.conversions import assigned
from rowmill.importers.java.values import Type, Value
from rowmill.importers.talend.components.keys import matching
from rowmill.importers.talend.components.map_rows import field_of
from rowmill.importers.talend.components.shaping import by_position, column_of, send, shape
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column, Link, Style
from rowmill.importers.translated import Untranslatable


def lookup_of(node: Draft) -> Link:
    main = node.input
    if link := next((e for e in node.incoming if e.style is Style.LOOKUP and e != main), None):
        return link
    raise Untranslatable("no rows reach its lookup")


@component("tUnite")
def unite(node: Draft) -> None:
    """`union`, of columns by their positions."""
    streams, columns = [], node.node.columns
    for link in [node.input, *list(node.incoming)[1:]]:
        node.stream = replace(node.incoming[link], carried=())
        had = [each.name for each in link.columns]
        streams.append(shape(node, columns, by_position(columns, link), had))
    node.stream = streams[0]
    if streams[1:]:
        node.add("union", {"others": [each.ref for each in streams[1:]]})
    node.count()


@component("tJoin", carries=True)
def join(node: Draft) -> None:
    """`lookup`, of the last match. The main columns go by their positions."""
    settings, link, columns = node.settings, lookup_of(node), node.node.columns
    keys = []
    for line in settings.table("JOIN_KEY"):
        theirs = column_of(link, line.get("LOOKUP_COLUMN", "").rpartition(".")[2])
        own = column_of(node.input, line.get("INPUT_COLUMN", ""))
        keys.append((assigned(own.value, theirs.type), theirs))
    if not keys:
        raise Untranslatable("a tJoin with no key is not supported")
    node.count()
    taken, is_inner = _taken(node, link), settings.flag("USE_INNER_JOIN")
    table, options = matching(node, node.incoming[link], keys)
    take = {each.name: f"{link.label}.{each.name}" for each in taken.values()}
    is_rejecting = is_inner and bool(node.outputs("REJECT"))
    missing = "reject" if is_rejecting else "drop" if is_inner else "keep"
    options |= {"take": take, "match": "last", "missing": missing}
    joined = node.add("lookup", {"table": table.ref, **options})
    node.entries[-1].name = node.name
    own_values = {n: v for n, v in by_position(columns, node.input).items() if n not in taken}
    if node.outputs("REJECT"):
        none = None if is_inner else node.branch(joined, "filter", {"condition": "false"})
        send(node, "REJECT", none or joined.rejects, own_values, ())
    found = {e.name: _found(link, taken[e.name], e, is_inner) for e in columns if e.name in taken}
    shape(node, columns, own_values | found, [*node.rows["input_row"], *take.values()])


def _taken(node: Draft, link: Link) -> dict[str, Column]:
    """The lookup's column for each of the output that has one."""
    lines = node.settings.table("LOOKUP_COLS") if node.settings.flag("USE_LOOKUP_COLS") else []
    return {
        each.get("OUTPUT_COLUMN", ""): column_of(link, each["LOOKUP_COLUMN"].rpartition(".")[2])
        for each in reversed(lines)
        if each.get("LOOKUP_COLUMN")
    }


def _found(link: Link, column: Column, target: Column, is_sure: bool) -> Value:
    value = field_of(link.label, column.name, column.type if is_sure else Type(column.type.kind))
    if is_sure or not target.type.is_primitive:
        return value
    zero = Type(column.type.kind, is_primitive=True)
    return Value(f"coalesce({value.sql}, {zero.default.sql})", zero)
