"""Evaluate Java expressions through rowmill, on the columns of `row1`.

    columns = {"int i": [7, -7], "String s": ["a", None]}
    assert answers("row1.i / 2 + row1.s", columns) == ["3a", "-3null"]
    assert answer("row1.s.length()", {"String s": None}) == THROWS

A BigDecimal is its digits as text, and a Character is text.
"""

from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from rowmill.importers.java.effects import Stop
from rowmill.importers.java.expressions import translate
from rowmill.importers.java.statements import translate_body
from rowmill.importers.java.values import INT, OBJECT, Value, constant, type_named
from rowmill.importers.translated import Untranslatable
from rowmill.model import session
from rowmill.model.binding import bound_type
from rowmill.model.evaluation import FAILURE, evaluate
from rowmill.model.expression import Bindings, compile_expression

THROWS = "throws an exception"


@dataclass
class RowScope:
    """`row1.x`, `context.x` and `globalMap.get("x")` are all the column x."""

    declarations: list
    """Such as `int i`."""
    guards: list = field(default_factory=list)
    """That of each call of Numeric.sequence."""

    @cached_property
    def types(self):
        return {name: type_named(kind) for kind, name in map(str.split, self.declarations)}

    def name(self, parts):
        owner, *members = parts
        if owner not in ("row1", "context") or len(members) != 1 or members[0] not in self.types:
            return None
        template = f"${{{members[0]}}}" if owner == "context" else None
        return Value(members[0], self.types[members[0]], template=template)

    def global_value(self, key, cast):
        return self.name(("context", key)) or constant(None, cast or OBJECT)

    def sequence(self, name, start, step, guard):
        self.guards.append(guard)
        return Value("next", INT)

    def routine(self, owner, method, arguments, cast):
        raise Untranslatable(f"{owner}.{method} is a routine")


def translated(code, *declarations):
    """The Value, where the columns are declared as `int i`."""
    return translate(code, RowScope(declarations))


def table(columns):
    """Columns as Arrow's table and DuckDB's types."""
    kinds = RowScope(list(columns)).types
    types = {name: bound_type(f"null::{kind.held_as}", {}) for name, kind in kinds.items()}
    arrays = dict(zip(types, columns.values(), strict=True))
    return pa.table(arrays, session.arrow_schema(types)), types


def computed(sql, batch, types):
    """An expression of rowmill's for each row, or THROWS."""
    found = evaluate({"value": compile_expression(sql, types, Bindings())}, batch, types)
    return [THROWS if row[FAILURE] else row["value"] for row in found.to_pylist()]


def answers(code, columns):
    """The value in each row, or THROWS."""
    return computed(translated(code, *columns).sql, *table(columns))


def answer(code, row=None):
    """The value in one row, or THROWS."""
    return answers(code, {name: [value] for name, value in (row or {"int unused": 0}).items()})[0]


class Ran:
    """What statements do to each row. They may assign `out.x` for each column x of `row1`."""

    def __init__(self, code, columns):
        self.batch, self.types = table(columns)
        self.held, self.effects = [], []
        self.lines = [[] for _ in range(len(self.batch))]
        """For each row, its effects as tuples and then its fields as a dict, or THROWS."""
        self._alive = list(range(len(self.batch)))
        scope = RowScope(list(columns))
        self.assigned = translate_body(
            code,
            scope,
            self._hold,
            self._perform,
            fields=dict.fromkeys(("out", "context"), scope.types),
            output="out",
            aliases={"output_row": "out", "input_row": "row1"},
        )
        fields = {name: self._where(each.guard, each.value) for name, each in self.assigned.items()}
        for row in self._alive:
            self.lines[row].append(
                {name: found[row] for name, found in fields.items() if row in found}
            )

    def _where(self, guard, value):
        """The value in each row that the guard admits. A row in which it fails ends there."""
        sql = f"case when {guard or 'true'} then [{value.sql}] end"
        found = {}
        results = computed(sql, self.batch.take(pa.array(self._alive, pa.int64())), self.types)
        for row, result in zip(list(self._alive), results, strict=True):
            if result == THROWS:
                self.lines[row].append(THROWS)
                self._alive.remove(row)
            elif result is not None:
                found[row] = result[0]
        return found

    def _hold(self, name, value):
        self.held.append(value.sql)
        column, found = f"{name}_{len(self.held)}", self._where(None, value)
        kind = self.types[column] = bound_type(f"null::{value.type.held_as}", {})
        cells = pa.array(map(found.get, range(len(self.batch))), session.arrow_type(kind))
        self.batch = self.batch.append_column(column, cells)
        return column

    def _perform(self, effect):
        self.effects.append(effect)
        parts = [part for name, part in vars(effect).items() if name != "guard"]
        value = next((each for each in parts if isinstance(each, Value)), constant(0, INT))
        for row, result in self._where(effect.guard, value).items():
            shown = [result if each is value else each for each in parts]
            self.lines[row].append((type(effect).__name__, *shown))
            if isinstance(effect, Stop):
                self._alive.remove(row)
