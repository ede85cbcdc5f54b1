"""The task that runs a user's JavaScript."""

from dataclasses import KW_ONLY
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, ClassVar, Literal

from pydantic import Field

from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.model import session
from rowmill.model.errors import RunError
from rowmill.model.options import Duration
from rowmill.steps.javascript import Script
from rowmill.steps.javascript_source import Scripts
from rowmill.steps.javascript_values import text_parameters

_MEMORY = 1_000_000_000


@task
class JavaScript(Task):
    """Run a script as Kettle's job entry does, and go on only if its last value is true.

    If it is not, `otherwise` is followed, and nothing has failed. Needs the extra `js`.

    >>> script = "parent_job.setVariable('n', 6 * 7); true"
    >>> run(tasks.JavaScript(script, library="kettle")).variables
    {'n': '42'}
    """

    kind: ClassVar[str] = "javascript"
    reads_tables: ClassVar[bool] = True

    script: Script
    """Its text. The value of its last statement is the answer."""
    _: KW_ONLY
    library: Literal["kettle"]
    """What the script sees: `parent_job`, `previous_result`, `rows`, `errors` and `_entry_`."""
    rows: str | None = None
    """The table in memory that has the result rows."""
    params: dict[str, str | int] = Field(default_factory=dict)
    """More values for `getVariable`, beside the job's variables."""
    time_limit: Duration = 10.0
    """The task fails if the script takes more processor time."""

    def _scripts(self) -> Scripts:
        from rowmill.steps.javascript_kettle.syntax import standard

        return Scripts("", "", standard(self.script))

    def check(self, context: TaskContext) -> None:
        self._scripts().check_syntax()

    def sets(self) -> list[str] | None:
        return None if "setVariable" in self.script else []

    def run(self, context: TaskContext) -> None:
        from rowmill.steps.javascript_engine import Engine

        scripts = self._scripts()
        seconds, zone = float(self.time_limit), session.own_zone()
        engine = Engine(seconds, _MEMORY, context.run.stopping, context.say, zone)
        try:
            for verb, argument in ("open", self._plan(context)), ("end", scripts.placed("end")):
                if (reply := engine.ask(verb, argument)).error is not None:
                    why = engine.explained(context.run.masked(reply.error), "the script", scripts)
                    raise RunError(why.replace("(end script, ", "("))
        finally:
            engine.close()
        engine.hand_over(context.run.handover)
        context.is_true = reply.result

    def _plan(self, context: TaskContext) -> dict[str, Any]:
        from rowmill.steps.javascript_kettle.binding import kind_of

        kept = (context.run.handover.earlier or {}).get(self.rows or "")
        types, rows = (kept.types, kept.rows.to_pylist()) if kept else ({}, [])
        return {
            "library": "job",
            "code": self.script,
            "columns": [],
            "params": text_parameters({**context.variables, **self.params}),
            "errors": int(context.variables.get("failed_task") is not None),
            "fields": [{"name": name, "kind": kind_of(kind)} for name, kind in types.items()],
            "rows": [list(map(_cell, row.values())) for row in rows],
        }


def _cell(value: object) -> object:
    """A date is its milliseconds, and a number its text, so that JSON holds any."""
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
        return since // timedelta(milliseconds=1)
    if isinstance(value, bytes):
        return list(value)
    return value if value is None or isinstance(value, bool) else str(value)
