"""Components that repeat what their iterate links lead to, and that wait."""

from rowmill.importers.java import conversions
from rowmill.importers.java.values import BOOLEAN, INT, STRING, Kind, Value
from rowmill.importers.marks import parameter, quoted
from rowmill.importers.talend import bodies, shared_locals
from rowmill.importers.talend.draft import Draft, Repeat, component, work

_TURN = "CURRENT_ITERATION"


def _repeat(node: Draft, condition: str, *, before: dict[str, str], after: str = "") -> None:
    """`after` is Java."""
    if name := node.provide(_TURN, INT):
        node.task("set", {name: "0"})
        before = {**before, name: f"{parameter(name)} + 1"}
    first, node.tasks = node.tasks, []
    bodies.once(node, after)
    node.loop = Repeat(condition, [work("set", before)] if before else [], node.tasks)
    node.tasks = first


@component("tLoop")
def loop(node: Draft) -> None:
    """An `if`, and a link that leads back to it."""
    settings, wiring = node.settings, node.job.wiring
    settings.ignore("FORLOOP", "INCREASE")
    if settings.flag("WHILELOOP"):
        declaration = shared_locals.declaring_code(node.node)
        bodies.once(node, shared_locals.wrapped(wiring, node.node, declaration, declares=True))
        test, step = (shared_locals.unquoted(settings.text(e)) for e in ("CONDITION", "ITERATION"))
        after = shared_locals.wrapped(wiring, node.node, f"{step};")
        _repeat(node, node.java(test or "true", BOOLEAN).sql, before={}, after=after)
        return
    start, end, by = (
        node.java(shared_locals.unquoted(settings.text(name, default)), INT)
        for name, default in {"FROM": "1", "TO": "10", "STEP": "1"}.items()
    )
    following = node.job.variables.name(f"{node.name}.next")
    node.task("set", {following: start.sql})
    current = node.provide("CURRENT_VALUE", INT)
    before = {current: parameter(following)} if current else {}
    before[following] = f"{parameter(following)} + {by}"
    comparison = "<=" if settings.flag("INCREASE", default=True) else ">="
    _repeat(node, f"{parameter(following)} {comparison} {end}", before=before)


@component("tInfiniteLoop")
def infinite_loop(node: Draft) -> None:
    """A link that leads back, after a `wait`."""
    _repeat(node, "true", before={}, after=f"Thread.sleep({node.settings.text('WAIT_MS', '0')});")


@component("tForeach")
def for_each(node: Draft) -> None:
    """`rows`, and a task with `for_each_row`."""
    values = [node.java(each.get("VALUE") or '""') for each in node.settings.table("VALUES")]
    kinds = {each.kind for each in values}
    kind = values[0].type if len(kinds) == 1 and kinds != {Kind.NULL} else STRING
    values = [each if each.kind is kind.kind else conversions.as_text(each) for each in values]
    if kind.kind is Kind.STRING and values and all(each.is_constant for each in values):
        data = [{"value": each.constant} for each in values]
        node.add("rows", {"data": data, "columns": {"value": "text"}})
    else:
        listed = f"([{', '.join(each.sql for each in values)}]::{kind.held_as}[])[n]"
        node.add("generate", {"count": len(values), "columns": {"value": listed}})
    node.iterate({node.key("CURRENT_VALUE"): Value(quoted("value"), kind)})


@component("tSleep", carries=True)
def sleep(node: Draft) -> None:
    """`wait`, or `delay` for each row."""
    if node.has_input:
        pause = node.java(shared_locals.unquoted(node.settings.text("PAUSE", "1")), rows=node.rows)
        node.add("delay", {"seconds": pause.sql})
        node.conform()
    else:
        node.task("wait", {"duration": node.number("PAUSE", 1)})
