"""The step that runs a user's JavaScript."""

from dataclasses import KW_ONLY
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, ByteSize, Field, TypeAdapter, ValidationError

from rowmill.model import schema
from rowmill.model.errors import CheckError
from rowmill.model.options import Duration, Filled, TypeName
from rowmill.model.project import Connection
from rowmill.model.query import Query
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import REJECTS, Ports, Transform, step
from rowmill.steps import javascript_values as values
from rowmill.steps.javascript_source import Scripts

_LEAST_MEMORY = 16_000_000


def _unpasted(script: object) -> object:
    if isinstance(script, Filled):
        raise ValueError(
            "write params.name in a script, not ${name}, so that the value stays a value; "
            "in a template literal write $${name}"
        )
    return script


def _bytes(size: object) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(size))
    except ValidationError:
        raise ValueError(f"it should be a size such as 500MB or 2GB, not {size!r}") from None


Script = Annotated[str, BeforeValidator(_unpasted)]


@step
class JavaScript(Transform):
    """Run a script for each row, in order, with the row's columns as variables.

    The scripts share one scope, and have `row`, `params`, `skip()`, `emit()` and `log()`. An
    exception rejects the row. Needs the extra `js`.

    >>> running = JavaScript("total += n", start="let total = 0", adds={"total": "integer"})
    >>> show(Generate(3) >> running)
    n  total
    1  1
    2  3
    3  6
    """

    kind: ClassVar[str] = "javascript"
    acts: ClassVar[bool] = True

    script: Script
    """Runs for each row. A column whose variable it changes is changed."""
    _: KW_ONLY
    adds: dict[str, TypeName] = Field(default_factory=dict)
    """The types of the columns that it adds, or changes to another type."""
    start: Script = ""
    """Runs once, before the first row. What it declares lasts from row to row."""
    end: Script = ""
    """Runs once, after the last row."""
    time_limit: Duration = 10.0
    """The run fails if one row, or the start or end script, takes more processor time."""
    memory_limit: Annotated[int | str, BeforeValidator(_bytes)] = 256_000_000
    """The run fails if the scripts hold more, as in `500MB`."""

    @property
    def repeatable(self) -> bool:  # type: ignore[override]
        """Scripts reach nothing outside, so only what they log would show twice."""
        return not any(map(self._scripts().names, ["log", "console"]))

    def validate(self) -> None:
        if float(self.time_limit) <= 0:
            raise CheckError("time_limit must be more than 0")
        if int(self.memory_limit) < _LEAST_MEMORY:
            raise CheckError(f"memory_limit must be at least {_LEAST_MEMORY // 10**6}MB")

    def _scripts(self) -> Scripts:
        return Scripts(self.start, self.script, self.end)

    def query(self, rows: Query) -> Ports:
        from rowmill.steps.javascript_running import Columns, Runner

        context, scripts = rows.context, self._scripts()
        scripts.check_syntax()
        declared = self._declared(rows, scripts)
        inputs = {name: rows.types[name] for name in scripts.reachable("row", rows.columns)}
        crossing = inputs | declared
        whole = {name: kind for name, kind in declared.items() if kind != inputs.get(name)}
        given = context.bindings.params
        plan = {
            "source": self.script,
            "stopsAtReject": REJECTS not in context.ports_read,
            "params": [
                values.parameter(name, given[name])
                for name in scripts.reachable("params", given)
                if not isinstance(given[name], Connection)
            ],
            "columns": [
                {"name": name, "whole": name in whole, **values.codec(kind)}
                | {"input": values.codec(inputs[name]) if name in inputs else None}
                for name, kind in crossing.items()
            ],
        }
        texts = {name: context.hidden("text") for name in crossing}
        columns = Columns(context.hidden("json"), list(texts.values()), context.hidden("fatal"))
        runner = Runner(
            scripts, plan, columns, float(self.time_limit), int(self.memory_limit), context
        )
        rows = rows.compute({columns.given: values.encoded_row(inputs)})
        added = dict.fromkeys([*texts.values(), columns.fatal, REASON], TEXT)
        kept = [name for name in rows.types if name != columns.given]
        rows = rows.apply(runner, [columns.given], added, kept).reject().fail(columns.fatal)
        return values.decoded(rows, texts, whole)

    def _declared(self, rows: Query, scripts: Scripts) -> dict[str, str]:
        schema.ensure_allowed(self.adds)
        schema.ensure_distinct(self.adds)
        used = scripts.reachable("row", self.adds)
        for name in self.adds:
            if (known := schema.find(name, rows.columns)) not in (None, name):
                raise CheckError(f"case counts in JavaScript; in `adds` write {known}, not {name}")
            if name not in used:
                raise CheckError(f"`adds` lists {name}, but no script has that name in it")
        return {name: schema.parse_type(kind) for name, kind in self.adds.items()}
