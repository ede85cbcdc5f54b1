"""What an importer could not translate."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar

from pydantic import Field

from rowmill.model.errors import CheckError, RowmillError
from rowmill.model.query import Query, StepContext
from rowmill.model.step import ANY_PORT, Inputs, Source, step


@step
class Gap(Source):
    """Stands for a step that `rowmill import` could not translate. A flow with one does not run.

    >>> check(Gap("it calls Java"))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rowmill.model.errors.CheckError: step 'gap' (...): it could not be imported: it calls Java
    """

    acts: ClassVar[bool] = True

    reason: str
    """What is missing."""
    _: KW_ONLY
    type: str = ""
    """What the other tool calls this kind of step."""
    reads: Inputs = Field(default_factory=list)
    """The streams that led to it."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Its original settings, without any password."""

    @property
    def ports(self) -> tuple[str, ...]:
        return (ANY_PORT,)

    def refusal(self) -> CheckError:
        return CheckError(f"it could not be imported: {self.reason}")

    def read(self, context: StepContext) -> Query:
        raise self.refusal()


def is_refusal(error: RowmillError | None) -> bool:
    """Whether a task came to a gap, in a file that only the run could name. That ends the job."""
    return error is not None and error.cause.startswith(Gap("").refusal().cause)
