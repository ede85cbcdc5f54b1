"""The turns of a task's loop, and the variables that only it has."""

import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import duckdb
import pyarrow as pa

from rowmill.connectors.finding import find_files
from rowmill.jobs.context import TaskContext
from rowmill.jobs.settings import Settings
from rowmill.jobs.task import Template, fill
from rowmill.model import schema, session, sql
from rowmill.model.errors import CheckError, RunError, counted, unknown
from rowmill.model.expression import Bindings, Term, compile_expression
from rowmill.model.handover import Kept
from rowmill.model.session import Types
from rowmill.model.structure import value_of

ROW = "row"
"""In a turn of `for_each_row`, the table that holds its one row."""


@dataclass(frozen=True)
class Turn:
    label: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)
    row: Kept | None = None

    def with_own(self, let: Mapping[str, str], bindings: Bindings) -> "Turn":
        """With the variables of `let`, which take the place of a row's columns."""
        if self.row:
            return replace(
                self, variables={n: _of_row(t, self.row, bindings) for n, t in let.items()}
            )
        bindings = replace(bindings, params={**bindings.params, **self.variables})
        own = {name: value_of(text, bindings) for name, text in let.items()}
        return replace(self, variables={**self.variables, **own})


def turns(settings: Settings, context: TaskContext) -> list[Turn]:
    if settings.for_each_file:
        return _of_files(settings.for_each_file, context)
    name, tables = settings.for_each_row or "", context.run.handover.earlier or {}
    if name not in tables:
        raise CheckError(f"the earlier tasks left {unknown('table', name, tables)}")
    kept = tables[name]
    try:
        rows = kept.rows.to_pylist(maps_as_pydicts="strict")
    except (OverflowError, ValueError, KeyError):
        raise RunError(_beyond_python(name, kept.rows)) from None
    return [
        Turn(str(n + 1), row, Kept(kept.rows.slice(n, 1), kept.types)) for n, row in enumerate(rows)
    ]


def _of_files(glob: str, context: TaskContext) -> list[Turn]:
    with closing(context.run):
        pattern = str(fill(Template(glob), context))
        found = find_files(pattern, context.run)
    context.say(f"{counted(len(found), 'file')} for {pattern}")
    unique = len({path.name for path in found}) == len(found)
    return [
        Turn(path.name if unique else str(n), {"file": path, "file_name": path.name})
        for n, path in enumerate(found, 1)
    ]


def over_row(text: str, types: Types, bindings: Bindings) -> tuple[Term, str]:
    """An expression, and the columns that it is given. `column_2` is the second, or null."""
    columns = {name: sql.name(name) for name in types}
    for name, number in re.findall(r"\b(column_([1-9]\d*))\b", text):
        if not schema.find(name, types):
            placed = next(iter(list(types)[int(number) - 1 :]), None)
            columns[name] = sql.name(placed) if placed else "NULL"
    selected = sql.aliased({**columns, schema.INDEX: "0"})
    all_types = dict(session.bind(f"SELECT {selected} FROM {session.empty(types)}"))
    return compile_expression(text, all_types, bindings), selected


def _of_row(text: str, row: Kept, bindings: Bindings) -> object:
    term, columns = over_row(text, row.types, bindings)
    query = f"SELECT {term.careful} FROM (SELECT {columns} FROM {session.restored(row.types)})"
    try:
        return session.query(query, row.rows).column(0)[0].as_py(maps_as_pydicts="strict")
    except (duckdb.Error, OSError, OverflowError, ValueError) as error:
        raise RunError(f"{session.reason(error)} in: {text}") from None


def _beyond_python(name: str, rows: pa.Table) -> str:
    for column in rows.column_names:
        try:
            rows[column].to_pylist(maps_as_pydicts="strict")
        except (OverflowError, ValueError, KeyError):
            break
    return (
        f"column {column} of the table {name} has a value that no variable can hold, "
        "such as an infinite date; drop it, or cast it to text"
    )
