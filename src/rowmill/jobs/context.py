"""What a task has at hand, and what it leaves to the tasks after it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rowmill.engine.execution import Summary
from rowmill.engine.planner import Plan
from rowmill.model.context import RunContext
from rowmill.model.expression import Bindings
from rowmill.model.functions import Function
from rowmill.model.handover import Handover

if TYPE_CHECKING:
    from rowmill.jobs.deliveries import Deliveries

GRACE = 10.0


@dataclass(frozen=True)
class Nesting:
    """How a task runs a flow or another job as part of the same run."""

    load: Callable[[Path], Any]
    job: Callable[[Any, Mapping[str, Any]], Handover]
    memory: int | None = None
    trace: bool = False


@dataclass
class TaskContext:
    """One try at one task."""

    name: str
    run: RunContext
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The job's variables as the task starts."""
    file: Path | None = None
    """The job's file."""
    functions: Mapping[str, Function] = field(default_factory=dict)
    nesting: Nesting | None = None
    watched: Sequence[str] = ()
    """The steps of its flow that triggers name."""
    deliveries: "Deliveries | None" = None
    """None in a check."""

    steps_done: list[str] = field(default_factory=list)
    """Those of the watched steps that ran."""
    is_true: bool = True
    """False if it is a question, and the answer is no."""
    plan: Plan | None = None
    """What a check made of its flow."""
    summary: Summary | None = None
    grace: float = GRACE
    """The seconds for which it is waited for, once it has been asked to stop."""

    def __post_init__(self) -> None:
        self.run.values = self.variables

    @property
    def bindings(self) -> Bindings:
        known = {**self.variables, **self.run.handover.variables}
        return Bindings(known, self.functions, noun="variable")

    def say(self, message: str) -> None:
        self.run.say("", message)

    def set(self, variable: str, value: object) -> None:
        """Later tasks see it, if this one ends well."""
        self.run.handover.variables[variable] = value
