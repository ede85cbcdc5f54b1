"""Python functions that expressions call by name."""

import inspect
import itertools
import re
import threading
import types
import typing
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import partial
from typing import Any

import duckdb
import pyarrow as pa

from rowmill.model import conversion, session, values
from rowmill.model.errors import CheckError
from rowmill.model.handover import Handover
from rowmill.model.variables import Variables, takers

_ANNOTATED_TYPES = {
    str: "text",
    int: "integer",
    float: "float",
    bool: "boolean",
    date: "date",
    time: "time",
    datetime: "timestamp",
    bytes: "binary",
    dict: "json",
}
_serial = itertools.count()
_local = threading.local()
_bindings = weakref.WeakValueDictionary[int, Any]()
"""Those of the expressions that call a function which takes Variables, by what SQL passes."""


@dataclass
class Calls:
    """What Python functions did during the evaluation of one batch.

    DuckDB may evaluate a call twice for a row, and a failed batch is evaluated again.
    The record keeps that from reaching the function.
    """

    results: dict[object, object] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)


@contextmanager
def recorded() -> Iterator[Calls]:
    _local.calls = Calls()
    try:
        yield _local.calls
    finally:
        del _local.calls


def stop_when(stopping: threading.Event) -> None:
    """On this thread, skip all calls once the event is set. Their results will not be used."""
    _local.stopping = stopping


class Function:
    """A Python function with the type of its result."""

    prefix = "python"

    def __init__(self, body: Callable[..., Any], returns: str | None = None) -> None:
        self.body = body
        self.name = body.__name__
        self.returns = returns
        whole, self._takers = inspect.signature(body, eval_str=True), takers(body)
        passed = [each for each in whole.parameters.values() if each.name not in self._takers]
        self._signature = whole.replace(parameters=passed)
        self._result = conversion.Column(type=returns or self._annotated_type())
        self._kind = self._result.kind
        self.sql_name = f"{self.prefix}_{self.name}_{next(_serial)}"
        self._registered = False
        self._one_at_a_time = threading.RLock()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.body(*args, **kwargs)

    @property
    def reads_variables(self) -> bool:
        return bool(self._takers)

    def _annotated_type(self) -> str:
        name = _type_name(self._signature.return_annotation)
        if name is None:
            raise CheckError(
                f"the function {self.name} needs a return annotation such as -> str, "
                'or a type such as @rm.function(returns="decimal(18,2)")'
            )
        return name

    def hidden_arguments(self, bindings: object) -> list[str]:
        """What SQL passes after its own arguments, by which a call finds the variables."""
        if not self._takers:
            return []
        _bindings[id(bindings)] = bindings
        return [str(id(bindings))]

    def _body_for(self, columns: list[list[Any]]) -> Callable[..., Any]:
        if not (self._takers and (numbers := columns.pop())):
            return self.body
        variables = Variables(_bindings[numbers[0]].params, Handover())
        return partial(self.body, **dict.fromkeys(self._takers, variables))

    def call(self, arguments: Sequence[str], site: int, row: str) -> str:
        """SQL for a call. `site` tells the calls in one expression apart."""
        try:
            self._signature.bind(*arguments[: -1 if self._takers else None])
        except TypeError as error:
            raise CheckError(f"{self.name}(): {error}") from None
        with session.lasting() as connection:
            if not self._registered:
                self.register(connection)
                self._registered = True
        return f"{self.sql_name}({', '.join([str(site), row, *arguments])})"

    def register(self, connection: duckdb.DuckDBPyConnection) -> None:
        def on_batch(*columns: pa.ChunkedArray) -> pa.Array:
            with self._one_at_a_time:
                return self._on_batch(*(column.to_pylist() for column in columns))

        result = connection.sqltype(self._kind)
        connection.create_function(  # type: ignore[call-overload]
            self.sql_name, on_batch, None, result, type="arrow", null_handling="special"
        )

    def _on_batch(self, sites: list[int], rows: list[int | None], *passed: list[Any]) -> pa.Array:
        body = self._body_for(columns := list(passed))
        calls: Calls | None = getattr(_local, "calls", None)
        stopping: threading.Event | None = getattr(_local, "stopping", None)
        parameters = self._signature.parameters.values()
        strict = [i for i, p in enumerate(parameters) if i < len(columns) and not _takes_none(p)]
        results: list[object] = []
        for site, row, *given in zip(sites, rows, *columns, strict=True):
            if any(given[i] is None for i in strict) or (stopping and stopping.is_set()):
                results.append(None)
            elif calls is None or row is None:
                try:
                    results.append(body(*given))
                except Exception as error:
                    raise ValueError(f"{self.name}(): {describe(error)}") from error
            else:
                results.append(self._once(body, calls, site, row, given))
        column, reasons = values.typed(f"{self.name}()", results, self._result)
        for row, reason in zip(rows, reasons.to_pylist(), strict=True):
            if reason and (calls is None or row is None):
                raise ValueError(reason)
            if reason and calls and row is not None:
                calls.failures.setdefault(row, reason.removeprefix("column "))
        return column

    def _once(
        self, body: Callable[..., Any], calls: Calls, site: int, row: int, given: list[Any]
    ) -> object:
        key = (self, site, row, repr(given))
        if key not in calls.results:
            try:
                calls.results[key] = body(*given)
            except Exception as error:
                calls.results[key] = None
                calls.failures.setdefault(row, f"{self.name}(): {describe(error)}")
        return calls.results[key]


def describe(error: BaseException) -> str:
    """An exception from a user's function, as a reject's reason."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def _members(annotation: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def _takes_none(parameter: inspect.Parameter) -> bool:
    return bool({type(None), Any, object} & set(_members(parameter.annotation)))


def _type_name(annotation: Any) -> str | None:
    first = next((each for each in _members(annotation) if each is not type(None)), None)
    origin = typing.get_origin(first) or first
    if origin is list:
        item = _type_name(typing.get_args(first)[0]) if typing.get_args(first) else None
        return item and item + "[]"
    return _ANNOTATED_TYPES.get(origin)  # type: ignore[arg-type]


class Pure(Function):
    """One of rowmill's own that depends on its arguments alone, and so may be in any query.

    There a ValueError fails the query. A call that is given a label and a row fails only that row.
    """

    prefix = "pure"

    def call(self, arguments: Sequence[str], site: int, row: str) -> str:
        return super().call(arguments, 0, "NULL")

    def _on_batch(self, sites: list[Any], rows: list[int | None], *columns: list[Any]) -> pa.Array:
        calls: Calls | None = getattr(_local, "calls", None)
        results = []
        for label, row, *given in zip(sites, rows, *columns, strict=True):
            try:
                results.append(None if None in given else self.body(*given))
            except ValueError as error:
                if calls is None or row is None:
                    raise
                calls.failures.setdefault(row, f"cannot compute {label}: {error}")
                results.append(None)
        return pa.array(results, session.arrow_type(self._kind))


REGISTERED: dict[str, Function] = {}
IN_PYTHON: dict[str, Function] = {}
"""Those of rowmill's own functions that SQL cannot express."""


def in_python(returns: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(body: Callable[..., Any]) -> Callable[..., Any]:
        IN_PYTHON[body.__name__] = Function(body, returns)
        return body

    return register


def pure(returns: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """As `in_python`, for a `Pure` function. A null argument gives null."""

    def register(body: Callable[..., Any]) -> Callable[..., Any]:
        IN_PYTHON[body.__name__] = Pure(body, returns)
        return body

    return register


def used_built_ins() -> list[Function]:
    """Those of IN_PYTHON that some expression calls, and that every database must know."""
    return [each for each in IN_PYTHON.values() if each._registered]


def is_python(sql_name: str | None, kind: type[Function] = Function) -> bool:
    """Whether it is what SQL calls a function of exactly this kind."""
    return bool(sql_name and re.fullmatch(rf"{kind.prefix}_\w+_\d+", sql_name))


@typing.overload
def function(body: Callable[..., Any], /) -> Function: ...
@typing.overload
def function(*, returns: str) -> Callable[[Callable[..., Any]], Function]: ...
def function(body: Callable[..., Any] | None = None, /, *, returns: str | None = None) -> Any:
    """Let expressions call a Python function by its name.

    The result has the annotated type, or else `returns`. A null argument gives null with no call,
    unless that parameter is annotated to take None. An exception rejects the row. A last parameter
    of the type `Variables` is not passed, and lets it read the variables.

    >>> @function
    ... def initials(name: str) -> str:
    ...     return "".join(word[0] for word in name.split())
    >>> show(Rows(name=["Acme Tool Works"]) >> Derive(short="initials(name)"))
    name             short
    Acme Tool Works  ATW
    """

    def register(body: Callable[..., Any]) -> Function:
        made = REGISTERED[body.__name__.lower()] = Function(body, returns)
        return made

    return register(body) if body else register
