"""Tell a feed from a flow. All that serves one is imported only when there is one."""

from collections.abc import Sequence
from dataclasses import dataclass

from rowmill.engine import execution
from rowmill.engine.planner import Plan
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, ParamError
from rowmill.model.resolve import Placed
from rowmill.model.step import Source


@dataclass(frozen=True)
class Serving:
    """How a feed is to be run."""

    once: bool = False
    groups: Sequence[str] = ()
    metrics_port: int | None = None

    def refuse(self, name: str) -> None:
        if self != Serving():
            raise ParamError(f"{name} is no feed, so it takes no --once, --group or --metrics-port")


def source_of(steps: Sequence[Placed]) -> Placed | None:
    """The step that makes them a feed, if one does."""
    sources = [each for each in steps if isinstance(each.step, Source) and each.step.never_ends]
    if len(sources) > 1:
        cause = f"a feed has one source that never ends, and that is {sources[0].name}"
        raise CheckError(cause, step=sources[1].name, where=sources[1].where)
    return sources[0] if sources else None


def check_flow(steps: Sequence[Placed], run: RunContext) -> Plan:
    if not source_of(steps):
        return execution.check(steps, run)
    from rowmill.feeds.planning import FeedPlanner

    return execution.check(steps, run, planning=FeedPlanner)
