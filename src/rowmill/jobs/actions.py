"""Tasks that need nothing outside the job."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY
from typing import ClassVar

from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.model.errors import CheckError, RunError
from rowmill.model.expression import compile_expression
from rowmill.model.handover import NO_TABLE, check_variable_name
from rowmill.model.options import ExitCode, Expression, Names, each
from rowmill.model.structure import condition_term, holds, value_of
from rowmill.steps.printing import print_text


@task
class Set(Task):
    """Set variables to the values of expressions. Each may use those before it.

    >>> run(tasks.Set(day="date '2024-03-01'", before="$day - 1")).variables
    {'day': datetime.date(2024, 3, 1), 'before': datetime.date(2024, 2, 29)}
    """

    bare: ClassVar[bool] = True
    is_harmless: ClassVar[bool] = True
    variables: dict[str, Expression]
    """An expression for each variable. Text goes in single quotes, as in any expression."""

    def __init__(self, variables: Mapping[str, object] | None = None, /, **more: object) -> None:
        super().__init__({**(variables or {}), **more})

    def validate(self) -> None:
        for name in self.variables:
            check_variable_name(name)

    def run(self, context: TaskContext) -> None:
        for name, text in self.variables.items():
            with _without_columns(text):
                context.set(name, value_of(text, context.bindings))

    def check(self, context: TaskContext) -> None:
        for name, text in self.variables.items():
            with _without_columns(text):
                compile_expression(text, {}, context.bindings)
            context.set(name, None)

    def sets(self) -> list[str]:
        return list(self.variables)


@contextmanager
def _without_columns(text: str) -> Iterator[None]:
    try:
        yield
    except CheckError as error:
        if error.cause.startswith("no column"):
            raise CheckError(f"write text as 'text' and a variable as $name, not: {text}") from None
        raise


@task
class If(Task):
    """Go on only if a condition holds. If not, `otherwise` is followed, and nothing has failed.

    >>> again = tasks.If("$n < 100").then("double").named("small")
    >>> run([tasks.Set(n="1"), tasks.Set(n="2 * $n").named("double"), again]).variables
    {'n': 128}
    """

    is_harmless: ClassVar[bool] = True
    condition: Expression
    """An expression over `$variables`. Null does not hold."""

    def run(self, context: TaskContext) -> None:
        context.is_true = holds(self.condition, context.bindings)

    def check(self, context: TaskContext) -> None:
        condition_term(self.condition, context.bindings)


@task
class Pass(Task):
    """Do nothing: a place where paths start, part or end.

    >>> run(tasks.Pass()).tasks
    {'pass': 'ok'}
    """

    is_harmless: ClassVar[bool] = True

    def run(self, context: TaskContext) -> None:
        pass


@task
class Forget(Task):
    """Drop tables in memory. One that is not there is no error.

    >>> keep = tasks.Run(Rows(n=[1, 2]) >> WriteMemory("numbers"))
    >>> left = ReadMemory("numbers", if_missing={"n": "integer"}) >> GroupBy(left="count(*)")
    >>> run(keep >> tasks.Forget("numbers") >> tasks.Run(left >> SetVariables())).variables
    {'left': 0}
    """

    is_harmless: ClassVar[bool] = True
    tables: Names
    """Their names."""

    def run(self, context: TaskContext) -> None:
        context.run.handover.tables.update(dict.fromkeys(each(self.tables), NO_TABLE))

    check = run


@task
class Log(Task):
    """Write a line to the run's log.

    >>> _ = run(tasks.Set(n="2") >> tasks.Log(Template("n is ${n}")))
    """

    is_harmless: ClassVar[bool] = True
    message: str
    """The text."""

    def run(self, context: TaskContext) -> None:
        context.say(self.message)


@task
class Print(Task):
    """Print a line to standard output.

    >>> _ = run(tasks.Set(n="2") >> tasks.Print("'twice n is ' || 2 * $n"))
    twice n is 4
    """

    is_harmless: ClassVar[bool] = True
    text: Expression
    """An expression for the line. A null prints none."""
    _: KW_ONLY
    end: str = "\n"
    """What follows it."""
    log: bool = False
    """Whether it goes to the run's log instead."""

    def run(self, context: TaskContext) -> None:
        self.check(context)
        if (line := value_of(f"CAST(({self.text}\n) AS VARCHAR)", context.bindings)) is not None:
            print_text(f"{line}{self.end}", context.say if self.log else None)

    def check(self, context: TaskContext) -> None:
        with _without_columns(self.text):
            compile_expression(self.text, {}, context.bindings)


@task
class Fail(Task):
    """Fail, with a message. Give it a condition or a trigger.

    >>> try:
    ...     run(tasks.Set(rows="0") >> tasks.Fail("no rows came").when("$rows = 0"))
    ... except RunError as error:
    ...     print(error.task, error.cause, sep=": ")
    fail: no rows came
    """

    message: str
    """The cause."""
    _: KW_ONLY
    abort: bool = False
    """Whether no further task starts, on any branch, but for the last ones."""
    exit_code: ExitCode | None = None
    """That of `rowmill run`, in place of 1."""

    @property
    def ends_job(self) -> bool:
        return self.options().get("abort") is True

    def run(self, context: TaskContext) -> None:
        error = RunError(self.message)
        error.exit_code = self.exit_code
        raise error
