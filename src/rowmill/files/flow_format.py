"""The shape of a flow file, apart from the options of its steps."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from rowmill.model.errors import CheckError
from rowmill.model.functions import describe
from rowmill.model.options import CONFIG, Means, Options, Prose
from rowmill.model.step import STEPS, Settings, Step

ParamType = Literal[
    "text", "integer", "decimal", "float", "boolean", "date", "timestamp", "path", "list",
    "secret", "connection",
]  # fmt: skip


class ParamEntry(Options):
    """A parameter of the flow."""

    type: ParamType = "text"
    """What `-p name=value` is converted to."""
    default: Any = None
    """Its value when none is given. Without a default, one must be."""
    description: str | None = None
    """What it is for."""


class StepEntry(Settings):
    """What stands beside a step's own options."""

    model_config = CONFIG | ConfigDict(extra="allow")

    source: Annotated[str | None, Means("stream")] = Field(None, alias="from")
    """The step to read, or `step.output`. By default the step above."""
    reject_prefix: str = ""
    """Goes before the names of the columns that its rejects add: `reason`, `file` and `line`."""
    new: list[str] = Field(default_factory=list)
    """Columns that it adds, and that must not be in its input already."""
    note: Prose | None = None
    """A remark for readers."""
    position: tuple[float, float] | None = None
    """Where a canvas draws it."""


class FlowFile(Options):
    """A rowmill flow."""

    rowmill: Literal[1]
    """The version of the format."""
    description: Prose | None = None
    """What the flow does."""
    params: dict[str, ParamType | ParamEntry] = Field(default_factory=dict)
    """The parameters, in order. Options use one as `${name}`, and expressions as `$name`."""
    functions: Annotated[list[str], Means("function")] = Field(default_factory=list)
    """Python functions for expressions, each as `file.py:name` or `package.module:name`."""
    flow: list[dict[str, Any]] = Field(min_length=1)
    """The steps."""
    outputs: dict[str, Annotated[str, Means("stream")]] = Field(default_factory=dict)
    """The streams that it gives as a subflow, by name. By default `main` is its last step."""


ENTRY_KEYS = [field.alias or name for name, field in StepEntry.model_fields.items()]


def all_steps() -> Mapping[str, type[Step]]:
    """rowmill's steps, and those that packages add through the `rowmill.steps` entry point."""
    for entry in entry_points(group="rowmill.steps"):
        try:
            entry.load()
        except Exception as error:
            raise CheckError(
                f"cannot load the steps of {entry.value}: {describe(error)}"
            ) from error
    return STEPS
