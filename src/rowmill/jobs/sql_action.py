"""The task that runs SQL statements in a database."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import KW_ONLY
from pathlib import Path, PurePath
from typing import Any

from pydantic import Field

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.holding import Held
from rowmill.connectors.databases.pasting import Pasted, SqlText
from rowmill.connectors.databases.scripts import (
    HeldScript,
    Part,
    Result,
    Script,
    StatementError,
    split,
    within_one_transaction,
)
from rowmill.connectors.databases.statements import Statement
from rowmill.jobs import variables
from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.model import schema, templates
from rowmill.model.connections import Connects
from rowmill.model.errors import Absent, CheckError, RunError, Unknown, unknown
from rowmill.model.handover import check_variable_name
from rowmill.model.options import Encoding, Names, each


@task
class Sql(Task):
    """Run statements in a database, all or none. `$name` binds a variable as a value.

    >>> script = "create table t (n); insert into t values ($n); select n + 1 as next from t"
    >>> run(tasks.Set(n="1") >> tasks.Sql("sqlite:///shop.db", script, take="next")).variables
    {'n': 1, 'next': 2}
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    statements: SqlText | list[SqlText] | None = None
    """The database's own SQL. A text is split at its semicolons; an item of a list is not."""
    _: KW_ONLY
    file: Path | str | Pasted | None = None
    """A file with the statements. Given as `{paste: path}`, each `${name}` in it is replaced."""
    encoding: Encoding = "utf-8"
    """That file's encoding."""
    transaction: bool | str = True
    """False commits each statement by itself, as `vacuum` needs. A name is that of a `begin`."""
    take: Names = Field(default_factory=list)
    """Columns of the last statement's one row, to set as variables. With no row they are null."""
    count_into: str | None = None
    """A variable for the number of rows that were inserted, updated or deleted."""
    must_succeed: bool = True
    """With false, a statement that the database refuses is only a warning."""
    error_into: str | None = None
    """A variable for what the database then said, or else null."""

    def validate(self) -> None:
        if (self.statements is None) == (self.file is None):
            raise CheckError("give either `statements` or a `file`")
        for name in self.sets():
            check_variable_name(name)

    def sets(self) -> list[str]:
        return [*each(self.take), *filter(None, [self.count_into, self.error_into])]

    def check(self, context: TaskContext) -> None:
        _values(self._parts(self._database(context).kind, context), context)

    def run(self, context: TaskContext) -> None:
        found = dict[str, Any].fromkeys(self.sets())
        try:
            found |= self._done(context)
        except StatementError as error:
            if self.must_succeed:
                raise
            context.say(f"warning: {error.cause}")
            found |= {self.count_into: 0} if self.count_into else {}
            found |= {self.error_into: error.cause} if self.error_into else {}
        for name, value in found.items():
            context.set(name, value)

    def _done(self, context: TaskContext) -> dict[str, Any]:
        name, run = self.transaction, context.run
        held = Held.named(name, run) if isinstance(name, str) else None
        database = held.database.in_run(run) if held else self._database(context)
        parts = self._parts(database.kind, context)
        values = _values(parts, context)
        script = HeldScript(held, database, parts) if held else Script(database, atomic=bool(name))
        with closing(script):
            found = self._taken(script.run(parts, values))
            script.commit()
        return found

    def _database(self, context: TaskContext) -> Database:
        return Database.of(self.connection, context.run, context.variables)

    def _parts(self, kind: str, context: TaskContext) -> Sequence[Part]:
        if isinstance(self.statements, list):
            texts = [(f"statement {n}", text) for n, text in enumerate(self.statements, 1)]
        else:
            within = f"{self._path}, " if self.file else ""
            texts = [(f"{within}line {n}", text) for n, text in split(self._text(context), kind)]
        if not texts:
            raise CheckError("there is no statement to run")
        parts = [Part(Statement(text, kind), place) for place, text in texts]
        return within_one_transaction(parts) if self.transaction else parts

    @property
    def _path(self) -> Path:
        return Path(self.file.paste if isinstance(self.file, Pasted) else self.file or "")

    def _text(self, context: TaskContext) -> str:
        if self.file is None:
            return str(self.statements)
        if not isinstance(self.file, Pasted):
            return self._read()
        known = {**context.run.project.params, **context.variables}
        return str(templates.fill(self._read(), known, context.run.secrets))

    def _read(self) -> str:
        try:
            return self._path.read_bytes().decode(self.encoding).removeprefix("\ufeff")
        except FileNotFoundError:
            raise Absent(f"no such file: {self._path}") from None
        except UnicodeError:
            raise CheckError(
                f"{self._path} is not in {self.encoding}; give its `encoding`"
            ) from None

    def _taken(self, result: Result) -> dict[str, Any]:
        found: dict[str, Any] = {self.count_into: result.changed} if self.count_into else {}
        for name in each(self.take):
            if not (column := schema.find(name, result.columns)):
                raise RunError(
                    f"the last statement gives {unknown('column', name, result.columns)}"
                )
            if len(result.rows) > 1:
                raise RunError("the last statement gives several rows, but `take` needs one")
            found[name] = result.rows[0][result.columns.index(column)] if result.rows else None
            try:
                variables.encode(found[name], {})
            except TypeError as error:
                raise RunError(f"column {column}: {error}; cast it to text") from None
        return found


def _values(parts: Sequence[Part], context: TaskContext) -> Mapping[str, Any]:
    found = {}
    for part in parts:
        for name in part.statement.names:
            if not (spelt := schema.find(name, context.variables)):
                raise Unknown(f"{part.place}: {unknown('variable', name, context.variables)}")
            value = context.variables[spelt]
            found[name] = str(value) if isinstance(value, PurePath) else value
    return found
