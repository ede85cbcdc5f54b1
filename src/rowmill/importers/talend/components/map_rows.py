"""What the expressions of a tMap can name, as its rows pass its lookups and variables."""

import re
from dataclasses import dataclass, field
from typing import Any

from rowmill.importers.java import conversions, logic
from rowmill.importers.java.values import BOOLEAN, CHAR, Type, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.converting import converted_for
from rowmill.importers.talend.components.map_tables import Table, Tables
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.items import Column

ALWAYS, NEVER = constant(True, BOOLEAN), constant(False, BOOLEAN)


@dataclass
class Mapped:
    node: Draft
    tables: Tables
    is_one_step: bool
    """Whether the `map` step does the lookups and variables too, and not steps before it."""
    keeps_misses: bool
    """Whether anything needs the rows that an inner join turns away."""
    converts: bool
    """Whether a bare column is converted to the type that is wanted."""
    rows: dict[str, dict[str, Value]] = field(default_factory=dict)
    joined: Value = ALWAYS
    """True for the rows of the stream that no inner join has turned away."""
    options: dict[str, Any] = field(default_factory=dict)
    """Those of the `map` step so far."""

    def value(self, code: str, column: Column, where: Value) -> Value:
        return conversions.assigned(self.unassigned(code, column, where), column.type)

    def unassigned(self, code: str, column: Column, where: Value) -> Value:
        if not code:
            return constant(" ", CHAR) if column.type == CHAR else column.type.default
        value = self.node.java(code, rows=self.rows, where=where)
        named = self.converts and re.fullmatch(r"\s*(\w+)\s*\.\s*(\w+)\s*", code)
        if not (named and named[1] in self.rows and value.kind is not column.type.kind):
            return value
        tables = (each for each in self.tables if each.name == named[1] and each.link)
        source = next((e for table in tables for e in table.columns if e.name == named[2]), None)
        return converted_for(self.node, value, source, _boxed(column))

    def passing(self, table: Table, where: Value) -> Value:
        """True for those of some rows that a table's filter takes."""
        if not table.filter or where == NEVER:
            return where
        return both(where, self.node.java(table.filter, BOOLEAN, self.rows, where))


def _boxed(column: Column) -> Column:
    return Column(column.name, {**column.attributes, "nullable": "true"})


def both(a: Value, b: Value) -> Value:
    return logic.joined("&&", a, b)


def flag(name: str) -> Value:
    return Value(quoted(name), BOOLEAN)


def field_of(row: str, name: str, kind: Type) -> Value:
    """The column that is called `row2.id`, as in Java."""
    is_plain = quoted(row) == row and quoted(name) == name
    return Value(f"{row}.{name}" if is_plain else quoted(f"{row}.{name}"), kind)


def only_where(condition: Value, value: Value) -> Value:
    """Null in other rows, where it cannot fail."""
    if condition == ALWAYS:
        return value
    return Value(f"case when {condition.sql} then {value.sql} end", Type(value.kind))
