"""Check a feed, and run the part of it that does not come from its source."""

from collections.abc import Sequence
from contextlib import ExitStack

from rowmill.engine import execution
from rowmill.engine.failures import failing_as
from rowmill.engine.planner import Plan
from rowmill.engine.runner import Runner
from rowmill.feeds.evaluation import Evaluator
from rowmill.feeds.planning import FeedPlanner
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.operations import Apply, Gather
from rowmill.model.resolve import Placed


def check(steps: Sequence[Placed], run: RunContext) -> Plan:
    """A feed cannot start again when a guessed type proves wrong, so all are settled first."""
    return execution.settled(steps, run, FeedPlanner)


def prepare(
    steps: Sequence[Placed], run: RunContext, memory: int | None, ending: ExitStack
) -> tuple[FeedPlanner, Evaluator]:
    functions = {each for step in steps for each in step.bindings.functions.values()}
    feed = FeedPlanner(steps, run)
    with Runner(run, feed.plan.counts, memory, functions) as runner:
        feed.fetcher = runner.fetch
        operations = feed.build().operations
        fixed = [each for each in operations if each not in feed.live]
        evaluator = Evaluator([each for each in operations if each in feed.live], run.origins)
        joins = [each for each in evaluator.operations if isinstance(each, Gather)]
        sides = [side for each in joins for side in each.inputs if side not in feed.live]
        evaluator.fixed = {side: runner.fetch(fixed, side, sides, None) for side in sides}
        runner.finish(fixed)
        runner.commit()
    feed.inlet.decoder.wanted = evaluator.columns(feed.scan)
    for operation in evaluator.operations:
        if isinstance(operation, Apply):
            with failing_as(RunError, operation.owner):
                operation.processor.open()
            ending.callback(_close, operation)
    return feed, evaluator


def _close(operation: Apply) -> None:
    with failing_as(RunError, operation.owner):
        operation.processor.close()
