"""Components that put values in the globalMap."""

from rowmill.importers.java.values import INT, Value
from rowmill.importers.talend.components.fixed_rows import generated
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.translated import Untranslatable


def _key(node: Draft, code: str) -> str:
    if not (key := node.java(code)).is_constant:
        raise Untranslatable("a key that only a run can tell is not supported")
    return str(key.constant)


@component("tSetGlobalVar", carries=True)
def set_global_var(node: Draft) -> None:
    """`set`, or with rows `set_variables` for the last."""
    rows = node.rows if node.has_input else None
    for each in node.settings.table("VARIABLES"):
        value = node.java(each.get("VALUE", ""), rows=rows)
        node.put(_key(node, each.get("KEY", "")), value, each_row=node.has_input)
    if node.has_input:
        node.conform()


@component("tFlowToIterate", carries=True)
def flow_to_iterate(node: Draft) -> None:
    """`write_memory`, and a task with `for_each_row`."""
    fields, label = node.rows["input_row"], node.input.label
    if node.settings.flag("DEFAULT_MAP", default=True):
        variables = {f"{label}.{name}": value for name, value in fields.items()}
    else:
        pairs = [
            (each.get("KEY", ""), each.get("VALUE", "")) for each in node.settings.table("MAP")
        ]
        if missing := [name for _, name in pairs if name not in fields]:
            raise Untranslatable(f"{label} has no column {missing[0]}", "a column is missing")
        variables = {_key(node, key): fields[name] for key, name in pairs}
    node.count()
    rows, turn = node.stream, node.key("CURRENT_ITERATION")
    if node.wants("CURRENT_ITERATION"):
        node.add("sequence", {"into": turn})
    node.iterate(variables | {turn: Value(turn, INT)})
    node.stream = rows


@component("tIterateToFlow")
def iterate_to_flow(node: Draft) -> None:
    """A row for each turn, which wait in memory until the loop has ended."""
    codes = {each["SCHEMA_COLUMN"]: each["VALUE"] for each in node.settings.table("MAPPING")}
    generated(node, 1, codes)
