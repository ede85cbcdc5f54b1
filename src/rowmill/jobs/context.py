"""What a task has at hand, and what it leaves to the tasks after it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.model.context import RunContext


@dataclass
class TaskContext:
    """One try at one task."""

    name: str
    run: RunContext
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The job's variables as the task starts."""
    file: Path | None = None
    """The job's file."""

    def say(self, message: str) -> None:
        self.run.say(self.name, message)

    def set(self, variable: str, value: object) -> None:
        """Later tasks see it, if this one ends well."""
        self.run.handover.variables[variable] = value
