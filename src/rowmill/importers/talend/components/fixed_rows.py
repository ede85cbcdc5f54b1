"""Rows that a job writes out, or makes up."""

from collections.abc import Mapping

from rowmill.importers.java import cells, syntax
from rowmill.importers.java.values import INT, STRING, Kind, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.fields import pattern_of
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable

_NUMBER = "row number"
_COUNTER = {"into": _NUMBER}
_IN_YAML = (Kind.STRING, Kind.BOOLEAN, Kind.INT, Kind.LONG, Kind.SHORT, Kind.BYTE, Kind.DECIMAL)


def generated(node: Draft, count: int | str | None, codes: Mapping[str, str]) -> None:
    """Rows of the node's schema, with Java for each column."""
    node.add("generate", {"count": max(count, 0) if isinstance(count, int) else count, **_COUNTER})
    columns = node.node.columns
    node.project(
        {e.name: node.java(_or_default(codes.get(e.name), e), e.type, {}) for e in columns}
    )


def _or_default(code: str | None, column: Column) -> str:
    return code or column.attributes.get("defaultValue", "")


@component("tFixedFlowInput")
def fixed_flow_input(node: Draft) -> None:
    """`rows`, or `generate` with an expression for each column."""
    settings, columns = node.settings, node.node.columns
    settings.ignore("USE_SINGLEMODE")
    if settings.flag("USE_INLINECONTENT"):
        _inline_content(node, columns)
    elif settings.flag("USE_INTABLE"):
        rows = [
            {e.name: node.java(_or_default(row.get(e.name), e), e.type) for e in columns}
            for row in settings.table("INTABLE")
        ]
        _table(node, rows, {each.name: each.type.held_as for each in columns})
    else:
        codes = {each.get("SCHEMA_COLUMN", ""): each.get("VALUE", "") for each in _values(node)}
        generated(node, node.number("NB_ROWS", 1), codes)


def _values(node: Draft) -> list[dict[str, str]]:
    return node.settings.table("VALUES")


def _table(node: Draft, rows: list[dict[str, Value]], types: dict[str, str]) -> None:
    times, values = node.number("NB_ROWS", 1), [value for row in rows for value in row.values()]
    if times == 1 and rows and types and all(v.is_constant and _is_plain(v) for v in values):
        data = [{name: value.constant for name, value in row.items()} for row in rows]
        node.add("rows", {"data": data, "columns": types})
        return
    total = Value(f"{len(rows)} * {node.value('NB_ROWS', '1')}::bigint", INT)
    count = len(rows) * max(times, 0) if isinstance(times, int) else node.as_option(total, "rows")
    node.add("generate", {"count": count, **_COUNTER})
    place = quoted(_NUMBER) if times == 1 else f"({quoted(_NUMBER)} - 1) % {len(rows)} + 1"
    lists = {n: f"[{', '.join(row[n].sql for row in rows)}]::{t}[]" for n, t in types.items()}
    node.project({name: Value(f"({each})[{place}]", STRING) for name, each in lists.items()})


def _is_plain(value: Value) -> bool:
    return value.constant is None or (value.kind in _IN_YAML and "\0" not in str(value.constant))


def _inline_content(node: Draft, columns: list[Column]) -> None:
    between, after = node.constant("FIELDSEPARATOR", '";"'), node.constant("ROWSEPARATOR", r'"\n"')
    if not (between and after):
        raise Untranslatable("an empty separator is not supported")
    text = node.settings.text("INLINECONTENT")
    lines = filter(None, (text.replace("\r\n", "\n") if after == "\n" else text).split(after))
    names = [each.name for each in columns]
    fields = [(line.split(between) + [""] * len(names))[: len(names)] for line in lines]
    rows = [
        {n: constant(cell or None, STRING) for n, cell in zip(names, e, strict=True)}
        for e in fields
    ]
    _table(node, rows, dict.fromkeys(names, "text"))
    node.derive({each.name: _parsed(node, each) for each in columns})


def _parsed(node: Draft, column: Column) -> Value:
    text, kind = Value(quoted(column.name), STRING), column.type
    default = column.attributes.get("defaultValue", "")
    if kind.kind is Kind.DATE:
        text = (
            Value(f"coalesce({text}, {node.java(default, STRING).sql})", STRING)
            if default
            else text
        )
        return cells.parsed(text, kind, pattern_of(node, column))
    value = cells.parsed(text, kind, None)
    if kind.kind is Kind.STRING and not default:
        return value
    is_empty = f"{text} is null" if kind.kind is Kind.STRING else f"coalesce(trim({text}), '') = ''"
    return Value(f"if({is_empty}, {node.java(default, kind).sql}, {value.sql})", kind)


@component("tRowGenerator")
def row_generator(node: Draft) -> None:
    """`generate`."""
    codes = {each.get("SCHEMA_COLUMN", ""): _drawn(each.get("ARRAY", "")) for each in _values(node)}
    generated(node, node.number("NB_ROWS", 100), codes)


def _drawn(code: str) -> str:
    """Of several values with commas between them, each row gets one by chance."""
    if syntax.is_blank(code):
        return code
    call = syntax.expression(f"f({code}\n)")
    *others, last = map(syntax.text, syntax.children(syntax.field(call, "arguments")))
    chances = (
        f"Math.random() * {len(others) + 1 - n} < 1 ? ({e}) : " for n, e in enumerate(others)
    )
    return f"{''.join(chances)}({last})" if others else code
