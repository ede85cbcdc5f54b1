"""The shape of a job file, apart from the options of its tasks."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from rowmill.files.flow_format import ParamEntry, ParamType
from rowmill.jobs.job import PARALLEL
from rowmill.jobs.settings import Settings
from rowmill.model.options import CONFIG, Means, Names, Options, Positive, Prose

INLINE = "flow"
"""In place of a task's kind: the steps of a flow."""
INLINE_JOB = "job"
"""In place of a task's kind: more tasks."""
INLINE_OPTION = "counts"
"""The one option of `run` that may stand beside those steps."""


class TaskEntry(Settings):
    """What stands beside a task's own options."""

    model_config = CONFIG | ConfigDict(extra="allow")

    after: Annotated[Names | None, Means("task")] = None
    """Run when all these, each a `task` or a `task/step`, have ended well. By default the task
    above; with `[]`, none."""
    on_error: Annotated[Names | None, Means("task")] = None
    """Run when any of these has failed, each a `task` or a `task/step`."""
    note: Prose | None = None
    """A remark for readers."""
    position: tuple[float, float] | None = None
    """Where a canvas draws it."""


class JobFile(Options):
    """A rowmill job."""

    rowmill: Literal[1]
    """The version of the format."""
    description: Prose | None = None
    """What the job does."""
    params: dict[str, ParamType | ParamEntry] = Field(default_factory=dict)
    """Its first variables, in order. Options use one as `${name}`, and expressions as `$name`."""
    functions: Annotated[list[str], Means("function")] = Field(default_factory=list)
    """Python functions for expressions, each as `file.py:name` or `package.module:name`."""
    parallel: Positive = PARALLEL
    """How many of its tasks may run at one time."""
    inherit: bool = False
    """As a task of another job, it has all that one's variables, not just its own parameters."""
    expand: bool = False
    """A `${name}` within the text of a variable stands for that variable, if there is one."""
    job: list[dict[str, Any]] = Field(min_length=1)
    """The tasks."""
