"""What can be set on any task, beside its own options."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from rowmill.model.handover import Export, check_variable_name
from rowmill.model.options import Count, Duration, Expression, Means, Names, Options


class Settings(Options):
    """What can be set on any task."""

    name: str | None = None
    """What messages and other tasks call it. By default its flow's name, or else its kind."""
    needs: Literal["all", "any"] = "all"
    """How many of the tasks that it comes after must have ended well. It waits for them all."""
    when: Expression | None = None
    """Unless this holds as the task would start, it is skipped, and so is what comes after it."""
    enabled: bool | str = True
    """False, or an expression, switches the task off: what comes after it still runs."""
    always: Literal["first", "last"] | None = None
    """Run before all other tasks, or after them whatever has happened."""
    recovers: bool = False
    """Whether the failure that it handles no longer fails the job, once it has ended well."""
    retries: Count = 0
    """How many more times it is tried if it fails."""
    retry_wait: Duration = 1.0
    """The wait before the first retry. It doubles each time, up to 64 times as long."""
    timeout: Duration | None = None
    """How long each try may take."""
    for_each_row: str | None = None
    """Run once for each row of this table in memory, with its columns as variables."""
    for_each_file: Annotated[str | None, Means("path")] = None
    """Run once for each file that this glob matches, as the variables `file` and `file_name`."""
    let: dict[str, Expression] | None = None
    """Variables that only this task has, each an expression. With `for_each_row` these may use the
    row's columns, which then are not variables themselves."""
    export: Export | dict[str, Export] = 0
    """How many of the jobs around this one also get the variables that it sets, or `all`. It may
    be given for each variable by name."""
    then: Annotated[Names | None, Means("task")] = None
    """The tasks to go on with once it has ended well, each followed to its end before the next.
    By default the task below; with `[]`, none."""
    otherwise: Annotated[Names | None, Means("task")] = None
    """As `then`, for when it has failed or its condition does not hold. By default none."""
    together: bool = False
    """Whether the tasks that it goes on with start side by side."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.for_each_row and self.for_each_file:
            raise ValueError("a task runs for each row or for each file, not both")
        for name in self.let or ():
            check_variable_name(name)
        return self

    @property
    def has_links(self) -> bool:
        return self.then is not None or self.otherwise is not None or self.together
