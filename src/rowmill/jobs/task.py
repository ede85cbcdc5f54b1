"""A task: one thing that a job does, and how it is linked to others in Python."""

import inspect
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import field
from typing import Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

from pydantic import Field

from rowmill.jobs import links
from rowmill.jobs.context import TaskContext
from rowmill.jobs.links import Linkable, Links, Outcome
from rowmill.jobs.settings import Settings
from rowmill.model import code, options, templates
from rowmill.model.configured import Configured, kind_of, option_model
from rowmill.model.errors import CheckError, RunError, Unknown, unknown
from rowmill.model.handover import Export
from rowmill.model.kinds import Kinds
from rowmill.model.options import OptionError

FAILURE_VARIABLES = ("error", "failed_task", "failed_step")
"""What handlers and last tasks see. With no failure they are null, and empty within text."""


class Template(str):
    """Text whose `${name}`s are filled from the job's variables when its task starts."""


class Task(Configured, Linkable):
    """A frozen description of one thing to do. No option may have the name of a method here."""

    _setters: ClassVar[Mapping[str, str]] = {
        "name": ".named(...)",
        "retries": ".retries(...)",
        "recovers": ".recovers()",
        **{name: f".{name}(...)" for name in ("needs", "when", "enabled", "timeout")},
    }
    reads_tables: ClassVar[bool] = False
    """Whether it may use the tables in memory."""
    is_harmless: ClassVar[bool] = False
    """Whether it changes nothing outside the job, and so could as well run twice."""
    bars_resuming: ClassVar[bool] = False
    """Whether what the tasks after it do may yet be undone, so that no journal can tell of it."""
    _suffix: ClassVar[str] = "Task"
    _settings: Settings = Settings.model_construct()
    _unfilled: Mapping[str, Any] | None = None
    """The options as given, if they wait for variables."""
    _identity: object
    """Shared by the copies that settings make."""

    @abstractmethod
    def run(self, context: TaskContext) -> None:
        """Do it, or raise a RowmillError. Slow work heeds `context.run.stopping`."""

    def check(self, context: TaskContext) -> None:
        """Raise a CheckError for what can be seen to be wrong with nothing changed or sent."""

    @classmethod
    def check_settled(cls, given: Mapping[str, Any], context: TaskContext) -> None:
        """As `check`, with only those options that wait for no earlier task."""

    def sets(self) -> list[str] | None:
        """The variables that it sets, or None if only running it can tell."""
        return []

    @property
    def has_steps(self) -> bool:
        return False

    @property
    def ends_job(self) -> bool:
        """Whether no further task starts once it has failed, but for the last ones."""
        return False

    @property
    def default_name(self) -> str:
        return self.kind

    def _blame(self, error: CheckError) -> None:
        error.task = self._settings.name or self.kind

    def _accept(self, given: Mapping[str, Any]) -> None:
        self.__dict__["_identity"] = object()
        links.note(self)
        if not any(isinstance(text, Template) for text in templates.each_text(dict(given))):
            super()._accept(given)
            return
        known = option_model(type(self)).model_fields
        for name in given:
            if name not in known:
                raise OptionError(unknown("option", str(name), known), (name,))
        for name in known:
            if known[name].is_required() and name not in given:
                raise OptionError(f"the option {name} is missing")
        self.__dict__["_unfilled"] = dict(given)

    def options(self) -> dict[str, Any]:
        return dict(self._unfilled) if self._unfilled else super().options()

    def templates(self) -> list[str]:
        texts = templates.each_text(dict(self._unfilled or {}))
        return [text for text in texts if isinstance(text, Template)]

    def filled(self, context: TaskContext) -> Self:
        """The task with the values of variables in its options."""
        self._warn_of_plain_text(context)
        if not self._unfilled:
            return self
        with code.beside(context.file):
            return self.from_options(fill(dict(self._unfilled), context))

    def _warn_of_plain_text(self, context: TaskContext) -> None:
        given = templates.each_text(self.options()) if self._where else []  # Only Python sets that.
        plain = templates.placeholders([text for text in given if not isinstance(text, Template)])
        for name in sorted(plain & set(context.variables)):
            context.say(
                f"warning: ${{{name}}} stays as it is, unless it is within rm.Template(...)"
            )

    def named(self, name: str) -> Self:
        """A copy of the task with a name, for messages and the history."""
        return self._with(name=name)

    def needs(self, how_many: Literal["all", "any"]) -> Self:
        """With "any", a copy at which branches meet: one task before it must have ended well."""
        return self._with(needs=how_many)

    def when(self, condition: str) -> Self:
        """A copy that runs only if an expression over `$variables` holds. Talend's "run if"."""
        return self._with(when=condition)

    def enabled(self, condition: bool | str) -> Self:
        """A copy that is passed over unless this holds; what comes after it still runs."""
        return self._with(enabled=condition)

    def first(self) -> Self:
        """A copy that runs before all other tasks, also when a job is resumed."""
        return self._with(always="first")

    def last(self) -> Self:
        """A copy that runs after all other tasks, whatever has happened."""
        return self._with(always="last")

    def recovers(self) -> Self:
        """A copy of an error handler after which the failure no longer fails the job."""
        return self._with(recovers=True)

    def retries(self, times: int, wait: float | str = 1) -> Self:
        """A copy that is tried this many more times, after a wait that doubles each time."""
        return self._with(retries=times, retry_wait=wait)

    def timeout(self, limit: float | str) -> Self:
        """A copy that fails if a try takes longer than these seconds, or a time such as "5m"."""
        return self._with(timeout=limit)

    def for_each_row(self, table: str) -> Self:
        """A copy that runs for each row of a table in memory, with its columns as variables."""
        return self._with(for_each_row=table)

    def for_each_file(self, pattern: object) -> Self:
        """A copy that runs for each file that a glob matches, as `file` and `file_name`."""
        given = pattern if isinstance(pattern, Template) else templates.escape(str(pattern))
        return self._with(for_each_file=given)

    def let(self, **variables: str) -> Self:
        """A copy with variables of its own, each an expression."""
        return self._with(let=variables)

    def export(self, jobs: Export | Mapping[str, Export] = "all") -> Self:
        """A copy whose variables also go to this many of the jobs around its own."""
        return self._with(export=jobs)

    def then(self, *names: str) -> Self:
        """A copy that goes on with the tasks of these names once it has ended well."""
        return self._with(then=list(names))

    def otherwise(self, *names: str) -> Self:
        """A copy that goes on with these if it has failed, or its condition does not hold."""
        return self._with(otherwise=list(names))

    def together(self) -> Self:
        """A copy after which the tasks that it goes on with start side by side."""
        return self._with(together=True)

    def _with(self, **settings: Any) -> Self:
        with self._at_caller():
            return self._copy(_settings=options.validate(Settings, dict(self._settings) | settings))

    def _links(self) -> Links:
        return Links.of(self)

    def on_step_ok(self, step: str) -> Links:
        """What follows runs if the flow ended well, with this step switched on."""
        return Links.of(self, Outcome.OK, step)

    def on_step_error(self, step: str) -> Links:
        """What follows runs if this step was the cause of the flow's failure."""
        return Links.of(self, Outcome.ERROR, step)


def fill(given: Any, context: TaskContext) -> Any:
    """Nested options with each Template filled. Other text stays as it is."""

    def filled(text: str) -> Any:
        if not isinstance(text, Template):
            return text
        check_names([text], context)
        blank = {name: "" for name in FAILURE_VARIABLES if context.variables.get(name, "") is None}
        values = {**context.variables, **blank}
        for name in sorted(templates.placeholders(text) & set(values)):
            if values[name] is None and text != f"${{{name}}}":
                raise RunError(f"the variable {name} is null; give it a value with coalesce")
        return templates.fill(text, values, context.run.secrets)

    return templates.map_text(given, filled)


def check_names(texts: list[str], context: TaskContext) -> None:
    for name in sorted(templates.placeholders(texts) - set(context.variables)):
        if not name.startswith(templates.ENVIRONMENT):
            raise Unknown(unknown("variable", name, context.variables))


TASKS = Kinds[type[Task]]("rowmill.tasks")
T = TypeVar("T", bound=Task)


@dataclass_transform(field_specifiers=(Field, field))
def task(cls: type[T]) -> type[T]:
    """Make a class a task. Its YAML form, JSON Schema and reference entry follow from it."""
    cls.kind = kind_of(cls)
    if not inspect.isabstract(cls) and not cls.__name__.startswith("_"):
        TASKS[cls.kind] = cls
    return cls
