"""Try a task, within its time limit, as often as it may be tried."""

import math
import traceback
from collections.abc import Callable

from rowmill.engine.failures import cause_of
from rowmill.jobs.context import TaskContext
from rowmill.jobs.job import TaskNode
from rowmill.jobs.threads import Background
from rowmill.model.errors import ParamError, RowmillError, RunError
from rowmill.model.stopping import Stop, Stopped

_MOST_DOUBLINGS = 6


class Stuck(RunError):
    """A try that is still running, beside which no other may start."""


def attempt(
    node: TaskNode,
    new_context: Callable[[], TaskContext],
    cancel: Stop,
    on_retry: Callable[[RowmillError, float], None],
) -> TaskContext:
    """The context of the try that ended well. Raises the last try's error, or Stopped."""
    for number in range(node.settings.retries):
        try:
            return _once(node, new_context(), cancel)
        except Stuck:
            raise
        except RowmillError as error:
            wait = float(node.settings.retry_wait) * 2 ** min(number, _MOST_DOUBLINGS)
            on_retry(error, wait)
            cancel.sleep(wait)
    return _once(node, new_context(), cancel)


def _once(node: TaskNode, context: TaskContext, cancel: Stop) -> TaskContext:
    run, limit = context.run, node.settings.timeout

    def work() -> None:
        try:
            with run.cancel.calling(run.stopping.set):
                node.task.filled(context).run(context)
        finally:
            run.close()

    cancel.check()
    trying = Background(work)
    if not trying.ends(math.inf if limit is None else float(limit), unless=cancel):
        run.cancel.set()
        stuck = not trying.ends(context.grace)
        # It may have been past the point of no return, and have ended well after all.
        if stuck or isinstance(trying.future.exception(), KeyboardInterrupt):
            cancel.check()
            cause = f"it timed out after {float(limit or 0):g} s"
            cause += ", and has not stopped" if stuck else ""
            raise blamed((Stuck if stuck else RunError)(cause), node, context)
    if isinstance(error := trying.future.exception(), KeyboardInterrupt):
        raise Stopped
    if error:
        raise blamed(error, node, context)
    return context


def blamed(error: BaseException, node: TaskNode, context: TaskContext) -> RowmillError:
    """The error as the failure of this task, with no secret in it."""
    if isinstance(error, RowmillError) and not isinstance(error, ParamError):
        failure = error
    elif isinstance(error, ParamError):  # The job's own parameters were right.
        failure = RunError(error.cause, step=error.step, where=error.where)
    else:
        failure = RunError(cause_of(error))
        failure.__cause__ = error
    failure.cause = context.run.masked(failure.cause)
    failure.args = (failure.cause,)
    failure.task, failure.where = failure.task or context.name, failure.where or node.where
    told = "".join(traceback.format_exception(failure))
    if context.run.masked(told) != told:
        failure.__cause__ = None  # This also hides what it was raised during.
    return failure
