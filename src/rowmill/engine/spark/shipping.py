"""Pickle a stage for another process, without the run and the graph that it hangs on."""

import functools
import io
import pickle
import sys
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from rowmill.model import code, extras, session
from rowmill.model.context import Notes, Reporter, RunContext
from rowmill.model.functions import Function
from rowmill.model.operations import Operation, Scan
from rowmill.model.stopping import Stop
from rowmill.model.variables import Variables

loads = pickle.loads
_CACHED = type(functools.cache(len))
_MADE_ANEW: dict[type, Callable[[], object]] = {
    type(threading.Lock()): threading.Lock,
    type(threading.RLock()): threading.RLock,
    Stop: Stop,
    Variables: object,
}
_FUNCTIONS: dict[str, Function] = {}
"""In an executor, those that its DuckDB knows."""


class Unshippable(Exception):
    """It holds something that only this process has, such as an open file."""


class Said(Reporter):
    def __init__(self) -> None:
        self.said: list[tuple[str, str]] = []

    def say(self, step: str, message: str) -> None:
        self.said.append((step, message))


def dumps(thing: object, own: Collection[Operation] = ()) -> bytes:
    """Of operations other than its `own`, only the owner and the types go along."""
    cloudpickle = extras.library("pyspark.cloudpickle", "spark")
    users = {
        name for name, module in list(sys.modules.items()) if code.is_users(module, Path.cwd())
    }
    for name in users:  # An executor could not import them, or would run them again.
        cloudpickle.register_pickle_by_value(sys.modules[name])

    class Pickler(cloudpickle.Pickler):  # type: ignore[name-defined, misc]
        def reducer_override(self, part: Any) -> Any:
            return _reduced(part, own, users) or super().reducer_override(part)

    content = io.BytesIO()
    try:
        # Operations first and in order, so that a long chain is no deep recursion.
        Pickler(content).dump(_Last([*own, thing]))
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        raise Unshippable(str(error)) from None
    return content.getvalue()


class _Last(list[object]):
    """Is unpickled as its last item."""

    def __reduce_ex__(self, protocol: object) -> Any:
        return list.pop, (list(self),)


def _reduced(part: Any, own: Collection[Operation], users: Collection[str]) -> Any:
    if make := _MADE_ANEW.get(type(part)):
        return make, ()
    if isinstance(part, Operation) and part not in own:
        bare = part.owner, (), part.types
        return (Scan, (*bare, None)) if isinstance(part, Scan) else (Operation, bare)
    if isinstance(part, RunContext):
        is_heard = not isinstance(part.reporter, Notes)
        return _context, (part.batch_rows, part.origins, is_heard)
    if isinstance(part, Function):
        return _function, (type(part), part.sql_name), vars(part), None, None, _revive
    if isinstance(part, _CACHED):
        inner = part.__wrapped__
        is_named = code.is_importable(part, getattr(inner, "__name__", ""))
        return None if is_named and part.__module__ not in users else (functools.cache, (inner,))
    return None


HEARD = Said()
"""In an executor, what steps have said during its task."""


def _context(batch_rows: int, origins: Any, is_heard: bool) -> RunContext:
    return RunContext(
        reporter=HEARD if is_heard else Said(), batch_rows=batch_rows, origins=origins
    )


def _function(cls: type[Function], sql_name: str) -> Function:
    return _FUNCTIONS.get(sql_name) or cls.__new__(cls)


def _revive(function: Function, state: dict[str, Any]) -> None:
    """An executor outlasts a run, and what the function uses may have changed since."""
    vars(function).update(state)
    if function.sql_name not in _FUNCTIONS:
        _FUNCTIONS[function.sql_name] = function
        with session.lasting() as connection:
            function.register(connection)
