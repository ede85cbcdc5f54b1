"""A user's function with state of its own for each key."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, sql
from rowmill.model.code import Code
from rowmill.model.conversion import Column, Declared
from rowmill.model.errors import CheckError
from rowmill.model.memory import NEVER, Legend, Memory, Stateful, StateTable, microseconds
from rowmill.model.options import ColumnNames, Duration
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, INDEX, REASON, TEXT
from rowmill.model.step import Ports, step
from rowmill.steps.python import called_with_rows, columns_of, declared_columns, rows_of
from rowmill.steps.python_values import as_declared, fit_for_python
from rowmill.steps.remembering import STAMP_AS_TIME, Key, Timed, keyed_by, stamps_of, watermarks

_UNFIT = HIDDEN + "unfit"


@step
class PythonKeyed(Timed):
    """Call a function with each row and the state of its key, which the function may change.

    The state's type is the annotation of the second parameter: a dataclass in which every field has
    a default. A feed saves it with the batch. The function gives rows as in `python_rows`. An
    exception rejects the row, and undoes what that call did to the state.

    >>> from dataclasses import dataclass
    >>> @dataclass
    ... class Trip:
    ...     city: str | None = None
    >>> def moves(row, trip: Trip):
    ...     earlier, trip.city = trip.city, row["city"]
    ...     if earlier not in (None, trip.city):
    ...         return {"came_from": earlier}
    >>> visits = Rows(card=[1, 2, 1], city=["Oslo", "Lima", "Rome"])
    >>> show(visits >> PythonKeyed(moves, "card", adds={"came_from": "text"}))
    card  city  came_from
    1     Rome  Oslo
    """

    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    function: Code
    """The function. In YAML, `file.py:name` or `package.module:name`."""
    by: ColumnNames
    """The columns of the key."""
    _: KW_ONLY
    adds: dict[str, Declared] | None = None
    """The types of the columns that it adds to the input's, or changes."""
    columns: dict[str, Declared] | None = None
    """Or the types of all its columns. With neither, it has the input's."""
    idle: Duration | None = None
    """A key starts afresh when it has had no row for longer than this. By default never."""

    def validate(self) -> None:
        if self.adds is not None and self.columns is not None:
            raise CheckError("give `adds` or `columns`, not both")
        if self.time and self.idle is None:
            raise CheckError("`time` is for `idle`")

    def query(self, rows: Query) -> Ports:
        adds = {} if self.adds is None and self.columns is None else self.adds
        targets, facts = declared_columns(rows, adds, self.columns), self.time_fact(rows)
        rows, clock = self.clocked(*self.moments(fit_for_python(rows)), guarded=True)
        rows, key = keyed_by(rows, self.by)
        keeper = _Keeper(self, rows, key, clock, targets, facts)
        hidden = [name for name in rows.types if schema.is_hidden(name) and name != REASON]
        types = {**{name: target.kind for name, target in targets.items()}, REASON: TEXT}
        return rows.apply(keeper, [*rows.columns, key.digest, clock], types, hidden).reject()


def _state_type(function: Callable[..., Any]) -> Any:
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    if len(parameters) < 2 or not hasattr(parameters[1].annotation, "__dataclass_fields__"):
        raise CheckError("the function must take a row, and a state annotated with a dataclass")
    return parameters[1].annotation


class _Keeper(Stateful):
    """State goes through JSON at every row, so that no result depends on where a batch ends."""

    def __init__(
        self,
        step: PythonKeyed,
        rows: Query,
        key: Key,
        clock: str,
        targets: Mapping[str, Column],
        facts: Mapping[str, str],
    ) -> None:
        import msgspec

        self.step, self.key, self.clock, self.targets = step, key, clock, targets
        self.columns, self.stopping = list(rows.columns), rows.context.run.stopping
        self.idle = -NEVER // 2 if step.idle is None else microseconds(step.idle)
        kind = _state_type(step.function)
        try:
            self.encode, self.decode = msgspec.json.encode, msgspec.json.Decoder(kind).decode
            self.decode(self.encode(kind()))
        except (TypeError, ValueError) as error:
            raise CheckError(f"{kind.__name__} cannot be the state: {error}") from None
        self.fresh, self.has_equality = self.encode(kind()), kind() == kind()
        shown = key.shown | {"state": "CAST(state AS JSON)", "last_row": STAMP_AS_TIME}
        self.tables = {"keys": StateTable(key.stored_with({"state": pa.string()}), shown)}
        self.facts = {**key.facts, **facts}
        fields = inspect.get_annotations(kind, eval_str=True).items()
        self.optional_facts = {f"the field {name}": _named(hint) for name, hint in fields}
        own = {name: f"state ->> {sql.literal(name)}" for name in kind.__dataclass_fields__}
        self.legend = Legend(step.kind, key.columns, {"last row": STAMP_AS_TIME} | own)

    def horizon(self, table: str, memory: Memory) -> int:
        newest = memory.marks.get("newest", NEVER)
        return (newest if self.step.time else max(newest, memory.now)) - self.idle

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        table, segments = memory.tables["keys"], self.key.segments(batch)
        held = table.get(segments.keys, "state")
        keys = segments.of_row[segments.places]
        times = watermarks(batches.numbers(batch[self.clock]), memory)
        states, stamps, rows = self._folded(batch, keys, times, held, set())
        if spoilt := {keys[n] for n in batches.numbers(rows[INDEX].filter(rows[_UNFIT]))}:
            # A value that does not fit its column must undo its call too, before the next is made.
            states, stamps, rows = self._folded(batch, keys, times, held, spoilt)
        changed = np.array(sorted(states), np.int64)
        columns = self.key.values(batch, segments.order[segments.starts[changed]])
        columns["state"] = batches.texts([states[key].decode() for key in changed])
        new = int(np.count_nonzero(stamps_of(held)[changed] == NEVER))
        table.put(segments.keys[changed], np.array(stamps)[changed], columns, new=new)
        return rows

    def _folded(
        self,
        batch: pa.Table,
        keys: np.ndarray,
        times: np.ndarray,
        held: pa.Table,
        careful: set[int],
    ) -> tuple[dict[int, bytes], list[int], pa.Table]:
        """The states that have changed, the stamps of all, and the rows that the calls gave."""
        earlier, stamps = held["state"].cast(pa.binary()).to_pylist(), stamps_of(held).tolist()
        turns, states = zip(keys.tolist(), times.tolist(), strict=True), dict[int, bytes]()

        def call(row: dict[str, Any]) -> list[Any]:
            key, now = next(turns)
            is_alive = stamps[key] >= now - self.idle
            state = self.decode(states.get(key, earlier[key]) if is_alive else self.fresh)
            made = rows_of(self.step.function(row, state))
            if key in careful:
                self._check_fit(made)
            if self.decode(saved := self.encode(state)) != state and self.has_equality:
                raise TypeError("the state would not come back as it is; annotate what it holds")
            states[key], stamps[key] = saved, now
            return made

        numbered = batch.append_column(INDEX, batches.counting(len(batch)))
        inherits = self.step.columns is None
        made = called_with_rows(call, numbered, self.columns, self.stopping, inherits=inherits)
        rows = as_declared(self.targets, made)
        is_unfit = pc.and_(rows[REASON].is_valid(), made[0][REASON].is_null())
        return states, stamps, rows.append_column(_UNFIT, is_unfit)

    def _check_fit(self, made: list[Any]) -> None:
        reasons = pa.table({REASON: pa.nulls(len(made), pa.string())})
        for reason in as_declared(self.targets, (reasons, columns_of(made)))[REASON].drop_null():
            raise ValueError(reason.as_py())


def _named(hint: Any) -> str:
    """A type without the modules of its classes, whose names depend on how a file was loaded."""
    return re.sub(r"\w+\.", "", inspect.formatannotation(hint))
