"""The task that calls a Python function."""

import ctypes
import inspect
import traceback
from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, ClassVar

from pydantic import Field

from rowmill.connectors.tables import typed_table
from rowmill.jobs import variables
from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.jobs.threads import Background
from rowmill.model import batches, params
from rowmill.model.code import Code
from rowmill.model.configured import place
from rowmill.model.errors import CheckError, RowmillError, RunError, Unknown, unknown
from rowmill.model.functions import describe
from rowmill.model.handover import check_variable_name
from rowmill.model.stopping import Stopped
from rowmill.model.variables import Variables, takers, unheld

_SECONDS_TO_UNWIND = 2


@task
class Call(Task):
    """Call a Python function.

    Each argument takes the variable, or the table in memory, of its name; a table is an Arrow
    table. The function may return a dict of variables to set and of tables to keep. A parameter
    that is annotated as `rm.Variables` has all the variables, to read and to set.

    >>> def double(n: int) -> dict[str, int]:
    ...     return {"twice": 2 * n}
    >>> run(tasks.Set(n="21") >> tasks.Call(double)).variables["twice"]
    42
    """

    reads_tables: ClassVar[bool] = True
    function: Code
    """The function. In YAML, `file.py:name` or `package.module:name`."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for its arguments."""
    _: KW_ONLY
    variables: list[str] = Field(default_factory=list)
    """Variables that it may set, so that a check does not go by their earlier values."""

    @property
    def default_name(self) -> str:
        given = self.options()["function"]
        name = (
            given.rpartition(":")[2] if isinstance(given, str) else getattr(given, "__name__", "")
        )
        return name if name.isidentifier() else self.kind

    def check(self, context: TaskContext) -> None:
        self._arguments(context)
        Variables(context.variables, context.run.handover).expect(self.variables)

    def sets(self) -> None:
        return None

    def run(self, context: TaskContext) -> None:
        context.grace = min(context.grace, _SECONDS_TO_UNWIND)
        Variables(context.variables, context.run.handover).expect(self.variables)
        call = Background(partial(self.function, **self._arguments(context)))
        if not call.ends(unless=context.run.stopping):
            # Python cannot end a thread, but raises this in it as soon as it runs Python code.
            identity = ctypes.c_ulong(call.thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(Stopped))
            call.ends()
            raise Stopped
        error = call.future.exception()
        if isinstance(error, RowmillError | KeyboardInterrupt):
            raise error
        if error and not (isinstance(error, SystemExit) and not error.code):
            raise RunError(describe(error), where=self._line_of(error)) from error
        self._keep(None if error else call.future.result(), context)

    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self.function, eval_str=True).parameters
        except (ValueError, NameError) as error:
            raise CheckError(f"cannot tell the function's arguments: {error}") from None

    def _arguments(self, context: TaskContext) -> dict[str, Any]:
        wanted = self._parameters()
        named = {n: p for n, p in wanted.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        takes_any = any(each.kind is each.VAR_KEYWORD for each in wanted.values())
        for name in () if takes_any else set(self.params) - set(named):
            raise CheckError(f"the function has {unknown('argument', name, named)}")
        tables = {name: kept.rows for name, kept in (context.run.handover.earlier or {}).items()}
        known = {**tables, **context.variables, **self.params}
        given = {**context.variables, **self.params} if takes_any else {}
        for name, each in named.items():
            if name in takers(self.function):
                given[name] = Variables({**context.variables, **self.params}, context.run.handover)
            elif name in known:
                given[name] = _converted(each, unheld(known[name]))
            elif each.default is each.empty:
                raise Unknown(f"for the function, there is {unknown('variable', name, known)}")
        return given

    def _line_of(self, error: BaseException) -> str | None:
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if code and each.filename == code.co_filename]
        return place(own[-1].filename, own[-1].lineno or 1) if own else None

    def _keep(self, result: object, context: TaskContext) -> None:
        if not isinstance(result, Mapping | None):
            kind = type(result).__name__
            raise RunError(f"the function should return None or a dict of variables, not {kind}")
        for name, value in (result or {}).items():
            if hasattr(value, "__arrow_c_stream__"):
                context.run.handover.tables[name] = typed_table(batches.from_any(value))
                continue
            check_variable_name(str(name))
            value = value.item() if type(value).__module__ == "numpy" and not value.ndim else value
            try:
                variables.encode(value, {})
            except TypeError as error:
                raise RunError(f"the function returns {name}, but {error}") from None
            context.set(name, value)


def _converted(parameter: inspect.Parameter, value: object) -> object:
    """Only the types that parameters have are converted; any other annotation is a mere hint."""
    if parameter.annotation is parameter.empty:
        return value
    param = params.Param(parameter.annotation)
    plain = param.type_name not in (None, "secret", "connection") and not isinstance(value, list)
    return params.converted(parameter.name, param, value) if plain else value
