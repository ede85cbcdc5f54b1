"""The step that runs a user's JavaScript."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from rowmill.model import schema
from rowmill.model.errors import CheckError
from rowmill.model.options import ColumnName, Duration, Filled, Means, Size, TypeName
from rowmill.model.project import Connection
from rowmill.model.query import Query
from rowmill.model.schema import REASON, TEXT
from rowmill.model.session import Types
from rowmill.model.step import REJECTS, Ports, Transform, step
from rowmill.steps import javascript_values as values
from rowmill.steps.javascript_source import Binding, Scripts

_LEAST_MEMORY = 16_000_000
_LOGGING = ("log", "console")
_KETTLE_LOGGING = ("writeToLog", "print", "println", "logBasic", "logMinimal", "logError")


def _unpasted(script: object) -> object:
    if isinstance(script, Filled):
        raise ValueError(
            "write params.name in a script, not ${name}, so that the value stays a value; "
            "in a template literal write $${name}"
        )
    return script


Script = Annotated[str, BeforeValidator(_unpasted), Means("code")]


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
    params: dict[str, str | int] = Field(default_factory=dict)
    """More values for the scripts, beside the flow's parameters."""
    library: Literal["kettle", "kettle_compatible"] | None = None
    """Gives the scripts the functions and the rules of Kettle's JavaScript step, and not the above.

    With `kettle_compatible` each column is one of Kettle's old value objects.
    """
    taken_from: dict[str, str] = Field(default_factory=dict)
    """With a library: the variable for each column of `adds` that has another name."""
    replaces: list[ColumnName] = Field(default_factory=list)
    """With a library: the columns of `adds` that take the place of one that exists."""
    field_types: dict[str, str] = Field(default_factory=dict)
    """With a library: what Kettle takes a column for, as in `Date` or `Integer(5)`."""
    tabs: dict[str, Script] = Field(default_factory=dict)
    """With a library: more scripts, for `LoadScriptFromTab`."""
    time_limit: Duration = 10.0
    """The run fails if one row, or the start or end script, takes more processor time."""
    memory_limit: Size = 256_000_000
    """The run fails if the scripts hold more, as in `500MB`."""

    @property
    def repeatable(self) -> bool:  # type: ignore[override]
        """Scripts reach nothing outside, so only what they log would show twice."""
        return not any(map(self._scripts().names, _KETTLE_LOGGING if self.library else _LOGGING))

    def validate(self) -> None:
        if float(self.time_limit) <= 0:
            raise CheckError("time_limit must be more than 0")
        if int(self.memory_limit) < _LEAST_MEMORY:
            raise CheckError(f"memory_limit must be at least {_LEAST_MEMORY // 10**6}MB")
        for option in ("taken_from", "replaces", "field_types", "tabs"):
            if getattr(self, option) and not self.library:
                raise CheckError(f"`{option}` needs a `library`")
        if strays := [name for name in (*self.taken_from, *self.replaces) if name not in self.adds]:
            raise CheckError(f"{strays[0]} is not in `adds`")

    def _scripts(self) -> Scripts:
        return Scripts(self.start, self.script, self.end, *self.tabs.values())

    def query(self, rows: Query) -> Ports:
        from rowmill.steps.javascript_running import Columns, Runner

        context = rows.context
        binding = (self._with_library if self.library else self._plain)(rows.columns)
        inputs, crossing = binding.inputs, {**binding.inputs, **binding.made}
        plan = {
            **binding.plan,
            "name": context.owner.name,
            "stopsAtReject": REJECTS not in context.ports_read,
            "params": self._params({**context.bindings.params, **self.params}),
            "columns": [
                {"name": name, "whole": name in binding.made, **values.codec(kind)}
                | {"input": values.codec(inputs[name]) if name in inputs else None}
                | dict(binding.details.get(name, {}))
                for name, kind in crossing.items()
            ],
        }
        texts = {name: context.hidden("text") for name in crossing}
        columns = Columns(context.hidden("json"), list(texts.values()), context.hidden("fatal"))
        runner = Runner(
            binding.scripts, plan, columns, float(self.time_limit), int(self.memory_limit), context
        )
        rows = rows.compute({columns.given: values.encoded_row(inputs)})
        added = dict.fromkeys([*texts.values(), columns.fatal, REASON], TEXT)
        kept = [name for name in rows.types if name != columns.given]
        rows = rows.apply(runner, [columns.given], added, kept).reject().fail(columns.fatal)
        return values.decoded(rows, texts, binding.made)

    def _params(self, given: Mapping[str, object]) -> list[dict[str, object]]:
        if self.library:
            return values.text_parameters(given)
        names = self._scripts().reachable("params", given)
        return [
            values.parameter(n, given[n]) for n in names if not isinstance(given[n], Connection)
        ]

    def _declared(self) -> dict[str, str]:
        schema.ensure_allowed(self.adds)
        schema.ensure_distinct(self.adds)
        return {name: schema.parse_type(kind) for name, kind in self.adds.items()}

    def _plain(self, columns: Types) -> Binding:
        scripts = self._scripts()
        scripts.check_syntax()
        declared = self._declared()
        for name in declared:
            if (known := schema.find(name, columns)) not in (None, name):
                raise CheckError(f"case counts in JavaScript; in `adds` write {known}, not {name}")
            if not scripts.reachable("row", [name]):
                raise CheckError(f"`adds` lists {name}, but no script has that name in it")
        inputs = {name: columns[name] for name in scripts.reachable("row", columns)}
        made = {name: kind for name, kind in declared.items() if kind != inputs.get(name)}
        return Binding(scripts, inputs, made, {}, {"source": self.script})

    def _with_library(self, columns: Types) -> Binding:
        from rowmill.steps.javascript_kettle.binding import KettleScripts

        is_compatible = self.library == "kettle_compatible"
        scripts = KettleScripts(self._scripts(), self.tabs, self.field_types, is_compatible)
        return scripts.bind(columns, self._declared(), self.taken_from, self.replaces)
