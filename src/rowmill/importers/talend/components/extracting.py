"""Components that make columns from the parts of one."""

from collections.abc import Callable
from dataclasses import replace

from rowmill.dialects.java_regex_syntax import translated
from rowmill.importers.java.conversions import assigned
from rowmill.importers.java.library.patterns import checked
from rowmill.importers.java.values import INT, STRING, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend import fields
from rowmill.importers.talend.components.shaping import send, shape
from rowmill.importers.talend.components.splitting import split, text_column
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column
from rowmill.model import sql

_WIDTH = "field count"


@component("tExtractDelimitedFields", carries=True)
def extract_delimited_fields(node: Draft) -> None:
    """`derive`, of the parts that a regular expression leaves."""
    name, text = text_column(node, "FIELD")
    if node.settings.flag("IGNORE_SOURCE_NULL"):
        node.add("filter", {"condition": f"{text} is not null"})
    separator, held = assigned(node.value("FIELDSEPARATOR", '";"'), STRING), f"{name} parts"
    node.derive({held: split(text, separator)})

    def part(place: int, column: Column) -> str:
        item = f"{quoted(held)}[{place}]"
        return f"coalesce({item}, '')" if column.type.kind in fields.TEXTS else item

    _extract(node, part, f"coalesce(len({quoted(held)}), 0)")


@component("tExtractRegexFields", carries=True)
def extract_regex_fields(node: Draft) -> None:
    """`normalize`, for a row of each match, and `derive`."""
    (name, text), given = text_column(node, "FIELD"), node.rows["input_row"]
    pattern, held = checked(constant(node.constant("REGEX"), STRING)), f"{name} groups"
    groups = translated(pattern.constant).compiled.groups
    node.derive({held: Value(f"java_find_all(java_not_null({text.sql}), {pattern.sql})", STRING)})
    node.add("normalize", {"column": held})
    others = node.add("filter", {"condition": f"{quoted(held)} is not null"}).port("otherwise")

    def part(place: int, column: Column) -> str:
        return f"{quoted(held)}[{place}]" if place <= groups else "''"

    _extract(node, part, str(groups))
    mismatch = sql.literal(f" doesn't match regex:{pattern.constant}")
    for link in node.outputs("REJECT"):
        failed, message = node.routes[link], Value(f"{text} || {mismatch}", STRING)
        send(node, "REJECT", others, {**given, "errorMessage": message}, ())
        merging = {"others": [failed.ref], "order": "source"}
        node.routes[link] = node.branch(node.routes[link], "union", merging)


def _extract(node: Draft, part: Callable[[int, Column], str], width: str) -> None:
    """The columns that its input lacks take the parts in turn."""
    settings, given = node.settings, node.rows["input_row"]
    checks, trims = settings.flag("CHECK_FIELDS_NUM"), settings.flag("TRIM")
    parsing = fields.Parsing(node, lenient=not checks)
    new = [each for each in node.node.columns if each.name not in given]
    values = {each.name: given[each.name] for each in node.node.columns if each.name in given}
    for place, column in enumerate(new, 1):
        text = Value(f"java_trim({part(place, column)})" if trims else part(place, column), STRING)
        is_text = column.type.kind in fields.TEXTS
        values[column.name] = text if is_text else parsing.value(column, text)
    if checks:
        values[_WIDTH] = Value(f"talend_width({width}, {len(new)})", INT)
    fields.convert(node, values)
    node.count()
    done = {name: replace(value, sql=quoted(name)) for name, value in values.items()}
    shape(node, node.node.columns, done, ())
