"""Components that show something."""

from rowmill.importers.java import cells, conversions
from rowmill.importers.java.values import Value
from rowmill.importers.talend import fields
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column
from rowmill.model import sql

_TITLES = ("PRINT_UNIQUE", "PRINT_LABEL", "PRINT_UNIQUE_LABEL")
_OF_LINES = ("PRINT_HEADER", "PRINT_UNIQUE_NAME", "PRINT_COLNAMES", "USE_FIXED_LENGTH")
_ICONS = ("INFORMATION_MESSAGE", "WARNING_MESSAGE", "ERROR_MESSAGE", "PLAIN_MESSAGE")
_NUMBER = "row number"


@component("tLogRow", carries=True)
def log_row(node: Draft) -> None:
    """`print`, in each of its three layouts."""
    settings, columns = node.settings, node.node.columns or node.input.columns
    settings.ignore("BASIC_MODE", "VERTICAL", "PRINT_CONTENT_WITH_LOG4J", *_TITLES, *_OF_LINES)
    node.conform()
    texts = [_text(node, each) for each in columns]
    names = sql.literal([each.name for each in columns])
    listed = f"[{', '.join(each.sql for each in texts)}]::text[]"
    label = (node.node.note or node.name).splitlines()[0] if settings.text("LABEL") else node.name
    if settings.flag("TABLE_PRINT") and columns:
        table = f"talend_table({sql.literal(label)}, {names}, coalesce(list({listed}), []))"
        whole = node.branch(node.stream, "group_by", {"columns": {"lines": table}})
        node.branch(whole, "print", {"text": "lines"})
    elif settings.flag("VERTICAL") and columns:
        titles = dict(zip(_TITLES, (node.name, label, f"{node.name}--{label}"), strict=True))
        title = next((text for name, text in titles.items() if settings.flag(name)), node.name)
        heading = f"'#' || {sql.name(_NUMBER)} || {sql.literal(f'. {title}')}"
        numbered = node.branch(node.stream, "sequence", {"into": _NUMBER})
        node.branch(numbered, "print", {"text": f"talend_record({heading}, {names}, {listed})"})
    else:
        _lines(node, columns, texts)


def _text(node: Draft, column: Column) -> Value:
    pattern, places = fields.pattern_of(node, column), fields.places_of(column)
    return cells.formatted(column.value, pattern, places=places, exponent=False)


def _lines(node: Draft, columns: list[Column], texts: list[Value]) -> None:
    settings, parts = node.settings, [each.sql for each in texts]
    if settings.flag("PRINT_HEADER"):
        node.task("print", {"text": sql.literal("\t".join(each.name for each in columns))})
    if settings.flag("USE_FIXED_LENGTH"):
        widths = [node.java(each.get("LENGTH", "10")) for each in settings.table("LENGTHS")]
        parts = [
            f"repeat(' ', {width} - length({text.sql})) || {text}"
            for text, width in zip(texts, widths, strict=False)
        ]
    if settings.flag("PRINT_COLNAMES"):
        names = [sql.literal(f"{each.name}: ") for each in columns]
        parts = [f"{name}, {part}" for name, part in zip(names, parts, strict=False)]
    start = [sql.literal(f"[{node.name}] ")] * settings.flag("PRINT_UNIQUE_NAME")
    separator = conversions.as_text(node.value("FIELDSEPARATOR", '"|"'))
    line = ", ".join([*start, f", {separator.sql}, ".join(parts) or "''"])
    node.add("print", {"text": f"concat({line})"})


@component("tMsgBox", is_task=True)
def message_box(node: Draft) -> None:
    """`print`, since no one is there to press a button. A question is a gap."""
    node.settings.choice("ICON", dict.fromkeys(_ICONS), "INFORMATION_MESSAGE")
    message = conversions.as_text(node.value("MESSAGE"))
    node.task("print", {"text": message.sql})
