"""Numeric.sequence. Its counters last as long as the JVM, so jobs hand them to one another.

For a call on rows, steps are added to the draft's `stream`, which must be the rows that reach the
expression. The frame drops their working columns again.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rowmill.importers.java.values import INT, STRING, Value, constant
from rowmill.importers.marks import parameter, quoted
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.draft import Draft
    from rowmill.importers.talend.scope import NodeScope
    from rowmill.importers.talend.source_job import SourceJob

_PREFIX = "sequence."


@dataclass(frozen=True)
class _Counter:
    """The parameter with a sequence's last value."""

    variable: str


@dataclass(frozen=True)
class _Call:
    """One on rows. Its counter is None if the rows name it."""

    counter: _Counter | None
    node: str
    number: int


def params(job: "SourceJob") -> dict[str, Any]:
    own = [each.variable for each in job.variables.learning.notes if isinstance(each, _Counter)]
    passed = [n for each in job.result.children.values() for n in each.content.get("params", ())]
    names = sorted({*own, *(name for name in passed if name.startswith(_PREFIX))})
    return {name: {"type": "integer", "default": None} for name in names}


def of(job: "SourceJob") -> list[str]:
    return [name for name in job.result.content.get("params", ()) if name.startswith(_PREFIX)]


def passed(job: "SourceJob", child: "SourceJob", *, is_apart: bool) -> list[str]:
    """The counters that a child gets. In a process of its own, it starts afresh."""
    if is_apart and any(_Counter(name) in job.variables.known.notes for name in of(child)):
        raise Untranslatable("a child in its own process draws on a sequence of the same name")
    return [] if is_apart else of(child)


def reset(draft: "Draft", name: Value, last: str, guard: str | None) -> None:
    variable = _counter(draft, name).variable
    value = f"if({guard}, {last}, {parameter(variable)})" if guard else last
    draft.task("set", {variable: value}, export="all")


def next_value(
    scope: "NodeScope", name: Value, start: Value, step: Value, guard: str | None
) -> Value:
    draft = scope.draft
    if scope.rows is not None:
        return _of_rows(draft, name, start, step, guard)
    last = parameter(_counter(draft, name).variable)
    reset(draft, name, f"coalesce({last} + {step}, {start.sql})", guard)
    held = draft.job.variables.name(f"{draft.name}.next_{len(draft.tasks)}")
    draft.task("set", {held: last})
    return Value(f"{parameter(held)}::bigint", INT)


def for_python(draft: "Draft", name: str | None) -> str | None:
    """The variable with the last value, unless only a run can tell the name."""
    counter = _counter(draft, constant(name, STRING)) if name is not None else None
    draft.job.variables.learning.notes.add(_Call(counter, draft.name, 0))
    calls = (each for each in draft.job.variables.known.notes if isinstance(each, _Call))
    others = {each.node for each in calls if each.counter == counter} - {draft.name}
    if others and (not counter or others & {e.name for e in draft.job.wiring.parts[draft.node]}):
        raise Untranslatable("two components draw on one sequence from row to row")
    return counter.variable if counter else None


def _counter(draft: "Draft", name: Value) -> _Counter:
    if not name.is_constant:
        raise Untranslatable("a sequence whose name only a run can tell is not supported here")
    # Each job must give it the same variable, and SQL does not tell capitals from small letters.
    spelt = re.sub(r"[^a-z0-9_]", lambda found: f"-{ord(found[0]):x}", str(name.constant))
    draft.job.variables.learning.notes.add(counter := _Counter(_PREFIX + spelt))
    return counter


def _of_rows(draft: "Draft", name: Value, start: Value, step: Value, guard: str | None) -> Value:
    counter = _counter(draft, name) if name.is_constant else None
    draft.drawn.append((counter, step.sql, draft.stream.ref))
    place, count = _place(draft, counter)
    is_plain = bool(counter and not guard and start.is_constant and step.is_constant)
    column = f"{name.constant if counter else 'sequence'} #{len(draft.drawn)}"
    if count > 1 and not (is_plain and _are_in_step(draft, counter, step)):
        raise Untranslatable("rows draw on one sequence in several places, and not all alike")
    last = parameter(counter.variable) if counter else "null"
    if is_plain:
        draft.add("sequence", {"into": column, "start": place + 1, "step": count})
        times = quoted(column) if step.constant == 1 else f"{quoted(column)} * {step}"
        value = f"coalesce({last}, {start.constant - step.constant}) + {times}"
    else:
        reached = f" filter ({guard})" if guard else ""
        running = f"coalesce({last}, first({start} - {step}){reached}) + sum({step.sql}){reached}"
        if by := None if counter else f"{column} name":
            draft.derive({by: name})
        draft.add("window", {"columns": {column: running}, "by": by, "frame": "running"})
        value = f"{quoted(column)}::bigint"
    if counter and place == count - 1:
        draft.keep_last(counter.variable, value, guard, export="all")
    return Value(value, INT)


def _place(draft: "Draft", counter: _Counter | None) -> tuple[int, int]:
    """Which of the calls that each row makes of a sequence this is, and how many those are."""
    variables, flow = draft.job.variables, {e.name for e in draft.job.wiring.parts[draft.node]}
    place = sum(each[0] == counter for each in draft.drawn) - 1
    variables.learning.notes.add(_Call(counter, draft.name, place))
    calls = [e for e in variables.known.notes if isinstance(e, _Call) and e.counter == counter]
    if not counter and (draft.place.loops or len(calls) > 1):
        raise Untranslatable("a sequence that rows name is supported once in a job, outside loops")
    if any(each.node in flow and each.node != draft.name for each in calls):
        raise Untranslatable("two components of one flow draw on one sequence")
    return place, max(sum(each.node == draft.name for each in calls), place + 1)


def _are_in_step(draft: "Draft", counter: _Counter | None, step: Value) -> bool:
    """Several calls take turns, if the same rows make each of them."""
    _, first_step, first_rows = next(each for each in draft.drawn if each[0] == counter)
    sources = {e.ref: e.source for e in draft.entries if e.kind in ("derive", "sequence", "window")}
    rows: str | None = draft.stream.ref
    while rows != first_rows and rows in sources:
        rows = sources[rows]
    return (step.sql, rows) == (first_step, first_rows)
