"""The task that lets time pass."""

import itertools
from dataclasses import KW_ONLY
from datetime import datetime, timedelta
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.model.errors import CheckError
from rowmill.model.options import Duration

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


@task
class Wait(Task):
    """Wait for some time, or until the clock next shows a time of day.

    >>> _ = run(tasks.Wait("10ms"))
    """

    is_harmless: ClassVar[bool] = True
    duration: Duration | None = None
    """How long, in seconds or as in `5m`."""
    _: KW_ONLY
    until: Annotated[str, Field(pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")] | None = None
    """A time such as `"06:30"`, by this machine's clock."""
    day: Weekday | Annotated[int, Field(ge=1, le=31)] | None = None
    """With `until`: a day of the week, such as `monday`, or of the month."""

    def validate(self) -> None:
        if (self.duration is None) == (self.until is None) or (self.day and not self.until):
            raise CheckError("give either a `duration`, or `until` and perhaps a `day`")

    def run(self, context: TaskContext) -> None:
        now = datetime.now()
        seconds = self.end(now).timestamp() - now.timestamp() if self.until else self.duration
        context.run.stopping.sleep(float(seconds or 0))

    def end(self, now: datetime) -> datetime:
        hour, minute = map(int, str(self.until).split(":"))
        today = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
        days = (today + timedelta(n) for n in itertools.count())
        return next(
            each
            for each in days
            if each > now and self.day in (None, each.day, get_args(Weekday)[each.weekday()])
        )
