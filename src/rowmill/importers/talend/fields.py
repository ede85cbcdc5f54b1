"""Columns from the texts of a record, with the rows that fail; and columns as such texts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rowmill.importers.java import cells, conversions
from rowmill.importers.java.precedence import is_name
from rowmill.importers.java.values import NUMBERS, STRING, WHOLE, Kind, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components import shaping
from rowmill.importers.talend.draft import Draft, Stream
from rowmill.importers.talend.items import Column
from rowmill.importers.talend.reading import Reading
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

TEXTS = (Kind.STRING, Kind.OBJECT)
_NUMBERS = (*NUMBERS, Kind.DECIMAL)


def pattern_of(node: Reading, column: Column) -> str | None:
    if column.type.kind is not Kind.DATE or not column.pattern.strip():
        return None
    if not (mask := node.java(column.pattern)).is_constant:
        raise Untranslatable("a date pattern that only a run can tell is not supported")
    return str(mask.constant or "") or None


def places_of(column: Column) -> int | None:
    places = int(column.attributes.get("precision") or -1)
    return places if places >= 0 else None


def default_of(node: Reading, column: Column) -> Value | None:
    if not (code := column.attributes.get("defaultValue", "").strip()):
        return None
    value, kind = node.java(code), column.type.kind
    if value.kind is Kind.STRING and kind not in TEXTS:
        return cells.parsed(value, column.type, pattern_of(node, column))
    if value.kind in NUMBERS and kind in _NUMBERS and value.kind is not kind:
        return cells.parsed(constant(code.rstrip("lLfFdD"), STRING), column.type, None)
    return conversions.assigned(value, column.type)


def number_marks(node: Reading) -> tuple[Value, Value] | None:
    """The thousands mark and the decimal one, if it has its own."""
    if not node.settings.flag("ADVANCED_SEPARATOR"):
        return None
    return node.value("THOUSANDS_SEPARATOR", '","'), node.value("DECIMAL_SEPARATOR", '"."')


def ticked(node: Reading, table: str, switch: str) -> set[str]:
    """The columns for which a table has a switch on. Its rows go with them by position."""
    rows = zip(node.node.columns, node.settings.table(table), strict=False)
    return {column.name for column, row in rows if row.get(switch) == "true"}


@dataclass
class Parsing:
    """How a node makes the values of its columns of text."""

    node: Reading
    lenient: bool = True
    """About dates."""
    trims: bool = False
    """The default of TRIMALL."""
    keeps_empty: bool = True
    """Whether the empty string stays so in a column of text, or is null."""

    def __post_init__(self) -> None:
        node, settings = self.node, self.node.settings
        self.marks = number_marks(node)
        self.lenient = not settings.flag("CHECK_DATE") and self.lenient
        self._trims = settings.flag("TRIMALL", self.trims)
        self._trimmed = ticked(node, "TRIMSELECT", "TRIM")
        self._decodes = settings.flag("ENABLE_DECODE")
        self._decoded = ticked(node, "DECODE_COLS", "DECODE")

    def values(self) -> dict[str, Value]:
        """For a stream that has each column as text, under its own name."""
        columns = self.node.node.columns
        return {e.name: self.value(e, Value(quoted(e.name), STRING)) for e in columns}

    def value(self, column: Column, text: Value) -> Value:
        text, wanted = self.trimmed(column, text), column.type
        if self.marks and wanted.kind in _NUMBERS:
            text = cells.without_marks(text, *self.marks)
        default = default_of(self.node, column)
        value = cells.parsed(
            text,
            replace(wanted, is_primitive=False) if default else wanted,
            pattern_of(self.node, column),
            lenient=self.lenient,
            decodes=self._decodes and column.name in self._decoded,
        )
        if wanted.kind in TEXTS and (default or not self.keeps_empty):
            value = Value(f"nullif({value.sql}, '')", wanted)
        return Value(f"coalesce({value.sql}, {default.sql})", wanted) if default else value

    def found(self, column: Column, text: Value) -> Value:
        """Of what a path finds in a document: nothing is the default, or else null or zero."""
        default, wanted = default_of(self.node, column), column.type
        if wanted.kind is Kind.STRING:
            return Value(f"coalesce({text.sql}, {default.sql})" if default else text.sql, wanted)
        boxed = replace(column, attributes={**column.attributes, "nullable": "true"})
        value = self.value(boxed, text)
        if wanted.is_primitive and not default:
            return Value(f"coalesce({value.sql}, {wanted.default.sql})", wanted)
        return Value(value.sql, wanted)

    def trimmed(self, column: Column, text: Value) -> Value:
        return Value(f"java_trim({text.sql})", STRING) if self.is_trimmed(column) else text

    def is_trimmed(self, column: Column) -> bool:
        return self._trims or column.name in self._trimmed


def convert(
    node: Draft,
    values: Mapping[str, Value],
    earlier: Stream | None = None,
    known: Mapping[str, Value] = {},
    *,
    switch: str = "DIE_ON_ERROR",
    logged: Sequence[str] = (),
) -> None:
    """Derive the values. A row that fails is rejected or dropped, unless the node is to die.

    The rejects of an `earlier` step go the same way. A reject has the `known` values too.
    Of a row that is dropped the log shows the `logged` columns, by default all.
    """
    steps: dict[Stream, Mapping[str, Value]] = {earlier: {}} if earlier else {}
    node.derive(values)
    if any(map(_may_fail, values.values())):
        steps[node.stream] = values
    steps = {} if node.settings.flag(switch) else steps
    if not (links := node.outputs("REJECT")):
        for step in steps:
            node.drop_rejects(step, logged)
        return
    main, columns = node.stream, links[0].columns
    parts = [_rejected(node, step, columns, own, known) for step, own in steps.items()]
    if not parts:
        node.add("filter", {"condition": "false"})
        node.project({each.name: each.type.default for each in columns})
    elif len(parts) > 1:
        node.add("union", {"others": [parts[0].ref], "order": "source"})
    node.route("REJECT", node.stream)
    node.stream = main


def _may_fail(value: Value) -> bool:
    return value.kind not in TEXTS and not (value.is_constant or is_name(value.sql))


def _rejected(
    node: Draft,
    step: Stream,
    columns: list[Column],
    values: Mapping[str, Value],
    known: Mapping[str, Value],
) -> Stream:
    """With the values that could be read."""
    got = node.input.columns if node.has_input else []
    there = [
        *(name for name, value in values.items() if _reads(value, name)),
        *(e.name for e in got),
    ]
    message = shaping.reason(there)
    if not (node.has_input or "line" in map(str.lower, there)):
        message = Value(f"concat({message.sql}, ' - Line: ' || line)", STRING)
    found = {name: _tried(value) for name, value in values.items()}
    found |= {**known, "errorMessage": message}
    node.stream = step.rejects
    node.project({each.name: found.get(each.name, each.type.default) for each in columns})
    return node.stream


def _reads(value: Value, column: str) -> bool:
    return bool(sql.mentioned(re.sub(r"'[^']*'", "", value.sql), [column]))


def _tried(value: Value) -> Value:
    if not _may_fail(value):
        return value
    tried = f"try({value.sql})"
    is_primitive = value.type.is_primitive
    return Value(f"coalesce({tried}, {value.type.default.sql})" if is_primitive else tried, STRING)


def own_columns(node: Reading) -> list[Column]:
    if not node.node.columns:
        raise Untranslatable("its schema has no columns")
    return node.node.columns


def given(node: Draft, column: Column) -> Value:
    """What the main row has for a column of the node's own schema."""
    if (value := node.rows["input_row"].get(column.name)) is None:
        raise Untranslatable(
            f"{node.input.label} has no column {column.name}", "a column is missing"
        )
    return value


def printed(node: Reading, column: Column, value: Value) -> Value:
    """As a file shows it. Whole numbers and booleans, which writers print alike, may stay so."""
    pattern, marks = pattern_of(node, column), number_marks(node)
    if value.kind is Kind.DATE and not pattern:
        return conversions.to_string(value)
    if marks and value.kind in _NUMBERS:
        text = cells.formatted(value, None, places=places_of(column), exponent=False)
        return cells.with_marks(text, *marks)
    if value.kind in (*WHOLE, Kind.BOOLEAN):
        return value
    return cells.formatted(value, pattern, places=places_of(column))


def text_of(node: Reading, column: Column, value: Value) -> Value:
    return conversions.to_string(printed(node, column, value))


def write(
    node: Draft, values: Mapping[str, Value], kind: str, options: Mapping[str, object]
) -> None:
    """Write just these columns, and pass the main rows on."""
    main = node.stream
    node.stream = replace(main, carried=())
    if [*node.rows["input_row"], *main.carried] == list(values):
        node.derive(values)
    else:
        node.project(values)
    node.add(kind, options)
    node.entries[-1].name = node.name
    node.stream = main
    if node.outputs():
        node.conform()
