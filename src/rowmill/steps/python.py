"""Steps that call a user's Python function."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import KW_ONLY
from functools import partial
from itertools import chain, repeat
from operator import contains, is_, itemgetter
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, conversion, schema, session
from rowmill.model.code import Code
from rowmill.model.conversion import Column, Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.functions import describe
from rowmill.model.operations import Processor, Reach, Scope
from rowmill.model.query import Query
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import Ports, Transform, step
from rowmill.model.stopping import Stop
from rowmill.model.variables import Variables, takers
from rowmill.steps.python_source import keys_named
from rowmill.steps.python_values import Kept, Made, as_declared, cells_of, fit_for_python, survives


@step
class _PythonStep(Transform):
    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    function: Code
    """The function. In YAML, `file.py:name` or `package.module:name`."""
    _: KW_ONLY
    adds: dict[str, Declared] | None = None
    """The types of the columns that it adds to the input's, or changes."""
    columns: dict[str, Declared] | None = None
    """Or the types of all its columns. With neither, later steps are checked once it has run."""
    setup: Code | None = None
    """Called once before the first row. What it returns is the function's second argument."""
    teardown: Code | None = None
    """Called last, even after a failure, with what `setup` returned if there is one."""
    variables: list[str] = Field(default_factory=list)
    """The job's variables that its functions may set, by a parameter of the type `rm.Variables`."""

    def validate(self) -> None:
        if self.adds is not None and self.columns is not None:
            raise CheckError("give `adds` or `columns`, not both")

    @abstractmethod
    def make(self, call: Callable[[Any], Any], batch: pa.Table, caller: "_Caller") -> Made: ...

    def unseen(self, rows: Query) -> set[str]:
        """The columns that the function is sure not to look at."""
        return set()

    def query(self, rows: Query) -> Ports:
        self._check_arguments()
        _variables(rows).expect(self.variables)
        rows = self._fit(rows)
        hidden = {n: kind for n, kind in rows.types.items() if schema.is_hidden(n) and n != REASON}
        if self.adds is None and self.columns is None:
            return self._learning(rows, hidden)
        targets = declared_columns(rows, self.adds, self.columns)
        adds = {**{name: target.kind for name, target in targets.items()}, REASON: TEXT}
        caller = _Caller(self, rows, partial(as_declared, targets))
        if not (self.setup or self.teardown or self.variables or takers(self.function)):
            caller.reach, caller.users_code = Reach.ANY, self.function
        return self._without_failures(rows.apply(caller, rows.columns, adds, hidden))

    def _check_arguments(self) -> None:
        """Otherwise a wrong signature would reject every row, and the run might succeed."""
        given = ["its input", "what `setup` returned"] if self.setup else ["its input"]
        try:
            inspect.signature(self.function).bind(*given, **dict.fromkeys(takers(self.function)))
        except TypeError as error:
            raise CheckError(f"the function must take {' and '.join(given)}: {error}") from None
        except ValueError:
            pass  # Some built-in functions do not say what they take.

    def _fit(self, rows: Query) -> Query:
        return fit_for_python(rows)

    def _without_failures(self, rows: Query) -> Query:
        return rows.reject()

    def _learning(self, rows: Query, hidden: dict[str, str]) -> Query:
        """Run the function on all the rows now, to see what columns it gives."""
        rows.context.require_data()
        kept = Kept(rows, hidden)
        rows.context.fetch(rows.apply(_Caller(self, rows, kept.add), rows.types, keeps=[]))
        return rows.context.scan(kept.complete(), counted=False)


def _variables(rows: Query) -> Variables:
    return Variables(rows.context.bindings.params, rows.context.run.handover)


class _Caller(Processor):
    """Makes every call on one thread, for what cannot be shared between them, such as sqlite3."""

    scope = Scope.STREAM
    essential = True
    endless = True

    def __init__(self, step: _PythonStep, rows: Query, then: Callable[[Made], pa.Table]) -> None:
        self.step, self.then = step, then
        self.columns, self.stopping = list(rows.columns), rows.context.run.stopping
        self.unseen = step.unseen(rows)
        self.say = partial(rows.context.run.say, rows.context.owner.name)
        self.state: tuple[Any, ...] = ()
        self.finished = False
        self.variables = _variables(rows)
        self.function = self._supplied(step.function)

    def _supplied(self, function: Callable[..., Any]) -> Callable[..., Any]:
        wanted = dict.fromkeys(takers(function), self.variables)
        return partial(function, **wanted) if wanted else function

    def open(self) -> None:
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="rowmill-python")
        if self.step.setup:
            try:
                self.state = (self._guarded("setup", self.step.setup),)
            except BaseException:
                self.thread.shutdown()
                raise

    def process(self, batch: pa.Table) -> pa.Table:
        function, state = self.function, self.state
        call = (lambda given: function(given, *state)) if state else function
        return self.then(self.thread.submit(self.step.make, call, batch, self).result())

    def finish(self) -> None:
        self.finished = True

    def close(self) -> None:
        try:
            if self.step.teardown:
                self._guarded("teardown", self.step.teardown, *self.state)
        except RunError as error:
            if self.finished:
                raise
            self.say(error.cause)  # Raised, it would hide why the run ended.
        finally:
            self.thread.shutdown()

    def _guarded(self, role: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self.thread.submit(self._supplied(function), *arguments).result()
        except Exception as error:
            raise RunError(f"its {role} failed: {describe(error)}") from error


def _hidden(batch: pa.Table, parents: Any, reasons: pa.Array) -> pa.Table:
    names = [name for name in batch.column_names if schema.is_hidden(name)]
    return batches.put(
        batch.select(names).take(parents) if names else pa.table({}), {REASON: reasons}
    )


@step
class PythonRows(_PythonStep):
    """Call a function with each row as a dict, one at a time and in order.

    It returns a dict, or None for no row; or it returns or yields several. An exception rejects
    the row, and nothing that it had yielded for that row is kept. If its source shows that it only
    uses some columns, as in `row["price"]`, the dict has just those, which is far quicker.

    >>> def words(row):
    ...     for word in row["text"].split():
    ...         yield {"word": word}
    >>> show(Rows(text=["to be"]) >> PythonRows(words, columns={"word": "text"}))
    word
    to
    be
    """

    def unseen(self, rows: Query) -> set[str]:
        named = keys_named(self.function, may_give_back=self.adds is not None)
        plain = {name for name, kind in rows.columns.items() if survives(session.arrow_type(kind))}
        return set() if named is None else plain - named

    def make(self, call: Callable[[Any], Any], batch: pa.Table, caller: _Caller) -> Made:
        inherits = self.adds is not None
        return called_with_rows(
            call, batch, caller.columns, caller.stopping, inherits=inherits, unseen=caller.unseen
        )


def declared_columns(
    rows: Query, adds: Mapping[str, Declared] | None, columns: Mapping[str, Declared] | None
) -> dict[str, Column]:
    """All the columns that a function is to give."""
    inherited = {} if adds is None else rows.columns
    declared = {name: schema.type_name(kind) for name, kind in inherited.items()}
    given = {**declared, **(adds or columns or {})}
    return {name: conversion.column(each) for name, each in given.items()}


def called_with_rows(
    call: Callable[[Any], Any],
    batch: pa.Table,
    columns: list[str],
    stop: Stop,
    *,
    inherits: bool,
    unseen: Collection[str] = (),
) -> Made:
    """If it `inherits`, a column that the function leaves out keeps its value.

    So it does if it is one of those `unseen`, which the dicts do not have.
    """
    cells = {name: cells_of(batch[name]) for name in columns if name not in unseen}
    made, sources, reasons = called(call, _dicts(cells, len(batch)), stop)
    given = columns_of(made)
    is_one_each = np.array_equal(batches.numbers(sources), np.arange(len(batch)))
    for name in columns if inherits else ():
        before = batch[name] if is_one_each else batch[name].take(sources)
        is_plain = is_one_each and name in cells and name in given and survives(before.type)
        if is_plain and all(map(is_, given[name], cells[name])):
            given[name] = before
        else:
            given[name] = _inherited(name, made, before, given.get(name))
    return _hidden(batch, sources, reasons), given


def called(
    call: Callable[[Any], Any], inputs: Iterable[Any], stop: Stop
) -> tuple[list[Any], pa.Array, pa.Array]:
    """The rows that the calls gave; for each, the place of its input, and why its call failed."""
    made: list[Any] = []
    parents, failures = [], {}
    for number, given in enumerate(inputs):
        if not number % 16 and stop.is_set():
            break
        try:
            result = call(given)
            if type(result) is dict:
                made.append(result.copy())
                parents.append(number)
                continue
            results = rows_of(result)
        except Exception as error:
            failures[len(made)], results = describe(error), [{}]
        made += results
        parents += [number] * len(results)

    reasons = [failures.get(row) for row in range(len(made))] if failures else None
    reason = pa.array(reasons, pa.string()) if reasons else pa.nulls(len(made), pa.string())
    return made, batches.integers(np.array(parents)), reason


def columns_of(made: list[Any]) -> dict[str, Any]:
    if len(set(map(len, made))) == 1:
        with suppress(KeyError):
            return {str(name): list(map(itemgetter(name), made)) for name in made[0]}
    names = dict.fromkeys(chain.from_iterable(made))
    return {str(name): [row.get(name) for row in made] for name in names}


def _dicts(columns: dict[str, list[Any]], count: int) -> Iterator[dict[str, Any]]:
    cells = zip(*columns.values(), strict=True) if columns else [()] * count
    return map(dict, map(zip, repeat(list(columns)), cells))


def rows_of(result: Any) -> list[Any]:
    rows = [] if result is None else [result] if isinstance(result, Mapping) else result
    if isinstance(rows, str) or not hasattr(rows, "__iter__"):
        rows = [rows]
    return list(map(_copied, rows))


def _copied(row: Any) -> dict[Any, Any]:
    """The function may go on to change a dict, and give it again."""
    if not isinstance(row, Mapping):
        raise TypeError(f"the function must give dicts, not {type(row).__name__}")
    return dict(row)


def _inherited(name: str, made: list[Any], before: pa.ChunkedArray, given: Any) -> Any:
    """With `adds`, a column that a row's dict lacks keeps the value it had."""
    if given is None:
        return before
    if all(map(contains, made, repeat(name))):
        return given
    return [row.get(name, old) for row, old in zip(made, cells_of(before), strict=True)]


@step
class PythonBatches(_PythonStep):
    """Call a function with each batch of rows as an Arrow table, in order.

    It returns an Arrow, pandas or Polars table, or None. An exception fails the run, and so does a
    value that does not fit its declared type. The size of a batch is not fixed, and its rows no
    longer know their file and line afterwards.

    >>> import pyarrow.compute as pc
    >>> def doubled(batch):
    ...     return batch.append_column("twice", pc.multiply(batch["n"], 2))
    >>> show(Generate(2) >> PythonBatches(doubled, adds={"twice": "integer"}))
    n  twice
    1  2
    2  4
    """

    def query(self, rows: Query) -> Ports:
        # The function may drop, add or reorder rows, so what follows each row cannot be kept.
        return super().query(rows.only({name: name for name in rows.columns}))

    def _fit(self, rows: Query) -> Query:
        return rows

    def _without_failures(self, rows: Query) -> Query:
        return rows.fail()

    def make(self, call: Callable[[Any], Any], batch: pa.Table, caller: _Caller) -> Made:
        try:
            result = call(batch)
        except Exception as error:
            raise RunError(f"the function failed: {describe(error)}") from error
        table = pa.table({}) if result is None else batches.from_any(result)
        schema.ensure_distinct(table.column_names)
        given = dict(zip(table.column_names, table.columns, strict=True))
        lost = [name for name in caller.columns if name not in given]
        if lost and table and self.adds is not None:
            raise RunError(f"the function left out the column {lost[0]!r}; declare its `columns`")
        return pa.table({REASON: pa.nulls(len(table), pa.string())}), given
