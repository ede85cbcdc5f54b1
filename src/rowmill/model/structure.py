"""Steps that shape the graph rather than the rows. They are gone before planning starts."""

from pathlib import Path
from typing import Annotated, Any

import duckdb
from pydantic import Field

from rowmill.model import code, expression, schema, session
from rowmill.model.errors import CheckError
from rowmill.model.expression import Bindings
from rowmill.model.flow import Flow
from rowmill.model.options import Expression, Means, named_in_text
from rowmill.model.query import Query
from rowmill.model.step import ANY_PORT, MAIN, Ports, Transform, step


@step
class PassThrough(Transform):
    """Pass rows on unchanged: a place to name a stream, or to end one.

    >>> show(Rows(n=[1]) >> PassThrough().named("checkpoint"))
    n
    1
    """

    def query(self, rows: Query) -> Ports:
        return rows


@step
class When(PassThrough):
    """Run the steps that follow only if a condition over the parameters holds.

    Otherwise the whole branch is off: it reads and writes nothing, and a union goes without it.

    >>> extra = Rows(n=[2]) >> When("1 > 2")
    >>> show(Rows(n=[1]) >> Union(extra))
    n
    1
    """

    condition: Expression
    """An expression such as `$audit` or `$mode = 'full'`."""


def holds(condition: bool | str, bindings: Bindings) -> bool:
    """Whether a condition over the parameters is true. Null is not."""
    if isinstance(condition, bool):
        return condition
    return _evaluated(condition_term(condition, bindings), condition) is True


def condition_term(condition: str, bindings: Bindings) -> expression.Term:
    try:
        term = expression.compile_expression(condition, {}, bindings)
    except CheckError as error:
        if "${" in condition:
            raise CheckError(f"write $name in a condition, not ${{name}}: {condition}") from None
        if error.cause.startswith("no column"):
            cause = f"a switch is true, false or a condition on ${bindings.noun}s, not: {condition}"
            raise CheckError(cause) from None
        raise
    if term.type not in (schema.BOOLEAN, schema.NOTHING):
        raise CheckError(f"a condition must be true or false: {condition}")
    return term


def value_of(text: str, bindings: Bindings) -> object:
    """The value of an expression over the parameters."""
    return _evaluated(expression.compile_expression(text, {}, bindings), text)


def _evaluated(term: expression.Term, text: str) -> object:
    query = f"SELECT {term.careful} FROM (SELECT NULL AS {schema.INDEX})"
    try:
        with session.new_cursor() as own:  # A function in Python may use the thread's.
            value = own.sql(query).to_arrow_table().column(0)[0]
        return value.as_py(maps_as_pydicts="strict")
    except (duckdb.Error, OSError, OverflowError, ValueError) as error:
        raise CheckError(f"{session.reason(error)} in: {text}") from None


@step
class _Skipped(Transform):
    """Stands for a step that is switched off. Its other outputs have no rows."""

    @property
    def ports(self) -> tuple[str, ...]:
        return (ANY_PORT,)

    def query(self, rows: Query) -> Ports:
        return {port: rows.where("false") for port in rows.context.ports_read} | {MAIN: rows}


SKIPPED = _Skipped.__new__(_Skipped)


def _flow(value: object) -> Flow | Path:
    if isinstance(value, Flow):
        return value
    if not isinstance(value, str | Path):
        raise ValueError("it should be a flow, or the path of one")
    return code.locate(value)


@step
class Subflow(PassThrough):
    """Use another flow as a step.

    That flow receives the rows at its `incoming` step. Its last step is this step's output,
    unless it names its `outputs`; in Python, it returns a stream or a dict of them. This step has
    `rejects` only if that flow gives an output of that name.

    >>> @flow
    ... def over(rows: Stream, limit: int) -> Outputs:
    ...     high = rows >> Filter("n > $limit")
    ...     return {"main": high, "low": high.otherwise}
    >>> show((Rows(n=[1, 5]) >> Subflow(over, {"limit": 3})).low)
    n
    1
    """

    flow: Annotated[Flow | Path | str, named_in_text(_flow), Means("flow")]
    """The flow, or its file: in YAML, relative to this one."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for its parameters."""

    @property
    def ports(self) -> tuple[str, ...]:
        return (ANY_PORT,)
