"""The values that statements have assigned so far.

A value stays an expression for as long as it is needed only once, so that the branches of an `if`
can merge into one CASE. It is held, in a column or a variable, when it would be repeated.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from rowmill.importers.java import logic
from rowmill.importers.java.expressions import limited
from rowmill.importers.java.precedence import can_fail, is_name
from rowmill.importers.java.values import BOOLEAN, NULL, Type, Value, constant
from rowmill.importers.translated import Untranslatable

TRUE, FALSE = constant(True, BOOLEAN), constant(False, BOOLEAN)
Slot = tuple[str, ...]
"""A local's name, or an owner and its member."""
Path = tuple[tuple["Cell", bool], ...]
"""The conditions that lead to a statement, each with the value that it has there."""
_SHORT = 60


@dataclass(eq=False)
class Cell:
    name: str
    value: Value
    path: Path
    where: Value = TRUE
    """Of the rows on its path, those in which it has been assigned."""
    is_condition: bool = False


@dataclass
class Cells:
    hold: Callable[[str, Value], str]
    waiting: list[Cell] = field(default_factory=list)
    """Those that nothing has computed yet."""

    def new(self, name: str, value: Value, path: Path, where: Value = TRUE) -> Cell:
        self.waiting.append(cell := Cell(name, value, path, where))
        return cell

    def condition(self, value: Value, path: Path) -> Cell:
        self.waiting.append(cell := Cell("condition", value, path, is_condition=True))
        return cell

    def read(self, cell: Cell) -> Value:
        """Its value, in a form that may be repeated and that no later effect changes."""
        if cell in self.waiting:
            if _is_cheap(cell):
                self.waiting.remove(cell)
            else:
                self._compute(cell)
        return cell.value

    def guard(self, path: Path) -> str | None:
        tests = [
            self.read(cell) if holds else logic.negated(self.read(cell)) for cell, holds in path
        ]
        reached = reduce(lambda a, b: logic.joined("&&", a, b), tests, TRUE)
        return None if reached.constant is True else limited(reached).sql

    def catch_up(self, but: Iterable[Cell] = (), *, is_last: bool = False) -> None:
        """Compute what may fail and, unless this is the end, what an effect may change."""
        spared = set(but)
        for cell in list(self.waiting):
            matters = can_fail(cell.value.sql) or ("$" in cell.value.sql and not is_last)
            if matters and cell not in spared and cell in self.waiting:
                self._compute(cell)

    def _compute(self, cell: Cell) -> None:
        self.waiting.remove(cell)
        value = cell.value
        if can_fail(value.sql) and (guard := self.guard(cell.path)):
            value = Value(f"case when {guard} then {value.sql} end", Type(value.kind))
        own = cell.value
        name = self.hold(cell.name, value)
        cell.value = Value(name, own.type, never_null=own.never_null, bounds=own.bounds)

    def merged(
        self, test: Cell, then: dict[Slot, Cell], otherwise: dict[Slot, Cell]
    ) -> dict[Slot, Cell]:
        """What the slots have after an `if`, from what they have after each branch."""
        slots = otherwise | then
        changed = [each for each in slots if then.get(each) is not otherwise.get(each)]
        arms = {each: (then.get(each), otherwise.get(each)) for each in changed}
        is_needed_once = len(arms) == 1 and all(
            each and each.where is TRUE for each in arms[changed[0]]
        )
        if arms:
            condition = self._taken(test, test.path) if is_needed_once else self.read(test)
        for slot, (a, b) in arms.items():
            inner = [(*test.path, (test, holds)) for holds in (True, False)]
            values = [
                self._taken(cell, path) if cell else None
                for cell, path in zip((a, b), inner, strict=True)
            ]
            wheres = [cell.where if cell else FALSE for cell in (a, b)]
            where = TRUE if wheres == [TRUE, TRUE] else _where(condition, *wheres)
            slots[slot] = self.new(slot[-1], choice(condition, values), test.path, where)
        return slots

    def _taken(self, cell: Cell, path: Path) -> Value:
        """Its value, for one use in just the rows of a path."""
        if cell in self.waiting and cell.path == path:
            self.waiting.remove(cell)
            return cell.value
        return self.read(cell)


def _where(condition: Value, then: Value, otherwise: Value) -> Value:
    if then is TRUE:
        return limited(logic.joined("||", condition, otherwise))
    if otherwise is FALSE:
        return limited(logic.joined("&&", condition, then))
    return limited(logic.either(condition, then, otherwise, BOOLEAN))


def choice(condition: Value, values: Sequence[Value | None]) -> Value:
    """The first value or the second. One that is missing is never read."""
    given = [each for each in values if each]
    kinds = {each.kind for each in given if each.constant is not None} or {given[0].kind}
    if len(kinds) > 1:
        raise Untranslatable("a variable that holds values of several types is not supported")
    kind = Type(kinds.pop(), all(each.type.is_primitive for each in given))
    a, b = (each or constant(None, NULL) for each in values)
    chosen = limited(logic.either(condition, a, b, kind))
    return replace(chosen, never_null=not any(each.may_be_null for each in given))


def _is_cheap(cell: Cell) -> bool:
    sql = cell.value.sql
    if cell.value.is_constant or "$" in sql:
        return cell.value.is_constant
    is_plain_test = len(sql) <= _SHORT and not re.search(r"\w\((?<!java_not_null\()", sql)
    return is_name(sql) or (cell.is_condition and is_plain_test)
