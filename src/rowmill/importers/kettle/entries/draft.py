"""One entry of a Kettle job, while it becomes tasks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rowmill.files.job_format import INLINE
from rowmill.files.yaml_writing import Block
from rowmill.importers.drafting import Work, content
from rowmill.importers.kettle.parts import Part
from rowmill.importers.kettle.source_file import PARENT, ROOT
from rowmill.jobs.task import TASKS
from rowmill.model.step import STEPS

RESULT_ROWS = "result_rows"
"""The table in memory that holds Kettle's result rows."""
THIS_JOB, PARENT_JOB, ROOT_JOB = PARENT, PARENT + 1, ROOT
"""How many jobs, from this one outwards, get a variable that an entry sets."""

FlowStep = tuple[str, Mapping[str, Any]]
READ_ROWS: FlowStep = ("read_memory", {"table": RESULT_ROWS, "if_missing": {}})
"""The first step of a flow over the result rows. With no rows, it has no columns either."""


@dataclass
class EntryDraft(Part):
    """A translator reads `settings` and adds tasks, which run one after the other.

    The entry is true if all end well, an error if one fails, and false with no error if what it
    `holds` does not. A setting that is on, and that it neither reads nor ignores, makes it a gap.
    """

    may_follow_error: bool = False
    """Whether an error may lead here. Its tasks then see `$error`, which is otherwise null."""
    job_branches: bool = False
    """Whether other entries may be due to run once this one's path has ended."""
    tasks: list[Work] = field(default_factory=list)
    leaves_rows: bool = False
    """Whether the result rows are sure to exist once it has ended well."""
    can_fail: bool = True

    def add(self, kind: str, options: Mapping[str, Any], **beside: Any) -> None:
        """A task of rowmill's. `beside` has settings such as `timeout` or `for_each_row`.

        Options that are None or have their defaults are left out.
        """
        given = {name: value for name, value in beside.items() if value is not None}
        self.tasks.append(Work(kind, content(TASKS[kind], options), given))

    def flow(self, *steps: FlowStep, **beside: Any) -> None:
        """A task that runs steps in a chain, as in `flow(READ_ROWS, ("limit", {...}), ...)`."""
        listed = [Block({kind: content(STEPS[kind], options)}) for kind, options in steps]
        self.tasks.append(Work(INLINE, listed, beside))

    def field_text(self, name: str) -> str:
        """An expression for a field of the result rows as text, which is empty for a null."""
        return self.file.result_rows.text(name)

    def holds(self, condition: str) -> None:
        """Unless this expression over `$variables` is true, the entry ends here, and is false."""
        self.add("if", {"condition": condition})

    def set(self, values: Mapping[str, str], scope: int = THIS_JOB) -> None:
        """Set Kettle's variables, each to an expression that gives text."""
        self.add("set", {"variables": dict(values)})
        self.shares(*values, scope=scope)

    def shares(self, *names: str, scope: int) -> None:
        """Give a scope to all the variables that the last task sets. These are known of them."""
        for name in names:
            self.file.sets[name] = max(scope - 1, self.file.sets.get(name, 0))
        if export := exported(scope):
            self.tasks[-1].beside["export"] = export


def exported(scope: int) -> int | str | None:
    """A scope, as the value of `export`."""
    return "all" if scope > ROOT // 2 else scope - 1 or None


@dataclass(frozen=True)
class Translator:
    translate: Callable[[EntryDraft], None]
    keeps_errors: bool
    """Whether the error of an entry before it still counts. Most entries reset that."""


TRANSLATORS: dict[str, Translator] = {}
F = TypeVar("F", bound=Callable[[EntryDraft], None])


def translates(*types: str, keeps_errors: bool = False) -> Callable[[F], F]:
    """Register a function for these types of entry. Its docstring is their line in the manual."""

    def register(function: F) -> F:
        TRANSLATORS.update(dict.fromkeys(types, Translator(function, keeps_errors)))
        return function

    return register
