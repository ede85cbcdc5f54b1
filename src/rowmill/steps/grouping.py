"""Steps that compute over groups of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, schema, session, sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import ColumnNames, Expression, Expressions, Positive, each
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, INDEX, ORDINAL
from rowmill.model.step import Ports, Transform, step
from rowmill.steps.aggregates import FRAMELESS, RANKS, WINDOW_ONLY, Call, Splitter
from rowmill.steps.groups import groups
from rowmill.steps.sort_keys import ordering
from rowmill.steps.tallies import Tallies

_COMBINED_BY = {"count_star": "sum", "count": "sum"} | {
    function: function for function in ("sum", "min", "max", "first", "last", "bool_and", "bool_or")
}
_FIRST = HIDDEN + "first_of_group"


@step
class GroupBy(Transform):
    """Make one row of each group, in the order that the groups first appear.

    An aggregate is any of DuckDB's, such as `sum`, `count(*)`, `count(distinct x)`, `min`, `max`,
    `mean`, `first`, `last`, `list` and `percentile(x, 0.9)`. Those that depend on order follow the
    rows', but distinct values come sorted. A mean or a percentile of decimals with up to 14 places
    is a decimal with four more.

    In `by`, `name collate nocase` ignores the case of text, and gives the group's last spelling.
    `*` stands for all the other columns.

    >>> sales = Rows(item=["nuts", "figs", "nuts"], sold=[3, 1, 4])
    >>> show(sales >> GroupBy("item", total="sum(sold)", mean="round(mean(sold), 1)"))
    item  total  mean
    nuts  7      3.5
    figs  1      1
    """

    by: ColumnNames = Field(default_factory=list)
    """The columns that make a group. With none, all the rows make one, even if there are none."""
    columns: dict[str, Expression] = Field(default_factory=dict)
    """An expression of aggregates for each new column. It may use the columns before it."""
    _: KW_ONLY
    adjacent: bool = False
    """Whether a group ends at the first row with another key. Then no rows never make a group."""

    def __init__(
        self,
        by: Sequence[str] = (),
        columns: Mapping[str, str] | None = None,
        *,
        adjacent: bool = False,
        **more: str,
    ) -> None:
        super().__init__(by, {**(columns or {}), **more}, adjacent=adjacent)

    def query(self, rows: Query) -> Ports:
        found = groups(rows, each(self.by), self.adjacent)
        schema.ensure_distinct(names := [*found.columns, *self.columns])
        shown = {c: f"last({sql.name(c)})" for c in found.columns if c not in found.keys}
        return grouped(found.rows, found.keys, shown | self.columns).select(names)


def grouped(rows: Query, by: list[str], expressions: Mapping[str, str]) -> Query:
    schema.ensure_distinct([*by, *expressions])
    inputs, splitter = rows.columns, Splitter(rows, expressions)
    rows, calls = splitter.rows, splitter.calls
    if misplaced := [call.function for call in calls if call.function in WINDOW_ONLY]:
        raise CheckError(f"{misplaced[0]}() belongs in a window step")
    splitter.check({column: call.sql() for call, column in calls.items()})
    if all(map(_can_combine, calls)):
        rows = _each_batch(rows, by, calls)
        values = {column: _combined(call, column) for call, column in calls.items()}
    else:
        values = {column: call.sql(ORDINAL) for call, column in calls.items()}
    rows = rows.gather(_grouping(by, values, ORDINAL, "input_1"), _FIRST, by)
    try:
        return splitter.results(rows)
    except CheckError as error:
        cause = error.cause.lower()
        loose = [name for name in inputs if cause.startswith(f"no column {name.lower()!r}")]
        if loose:
            raise CheckError(f"{loose[0]} must be in `by`, or inside an aggregate") from None
        raise


def _can_combine(call: Call) -> bool:
    """Whether the results for batches give the result for the whole."""
    plain = not (call.distinct or call.order or len(call.arguments) > 1)
    return plain and call.function in _COMBINED_BY and not (call.is_ordered and call.filter)


def _combined(call: Call, column: str) -> str:
    combined = Call(_COMBINED_BY[call.function], (column,)).sql(ORDINAL)
    return f"coalesce({combined}, 0)::BIGINT" if call.function.startswith("count") else combined


def _grouping(by: list[str], values: Mapping[str, str], position: str, source: str) -> str:
    columns = {name: sql.name(name) for name in by} | dict(values) | {_FIRST: f"min({position})"}
    grouping = f" GROUP BY {sql.names(by)}" if by else ""
    return f"SELECT {sql.aliased(columns)} FROM {source}{grouping}"


def _each_batch(rows: Query, by: list[str], calls: Mapping[Call, str]) -> Query:
    """Group each batch first, so that only its groups need be stored."""
    values = {column: call.sql() for call, column in calls.items()}
    uses = sql.mentioned(" ".join(values.values()), rows.types) | set(by)
    types = {name: kind for name, kind in rows.types.items() if name in uses}
    types[INDEX] = schema.INTEGER
    adds = dict(session.bind(_grouping(by, values, INDEX, session.empty(types))))
    query = f"{_grouping(by, values, INDEX, session.restored(types))} ORDER BY {_FIRST}"
    del adds[_FIRST]
    return rows.apply(_BatchGroups(query, Tallies.of(by, calls, types)), uses, adds, keeps=[])


@dataclass
class _BatchGroups(Processor):
    reach = Reach.ANY

    query: str
    tallies: Tallies | None

    def process(self, batch: pa.Table) -> pa.Table:
        if self.tallies and (groups := self.tallies.groups(batch)):
            return groups
        return session.query(self.query, batch.append_column(INDEX, batches.counting(len(batch))))


@step
class Window(Transform):
    """Add columns that look at the other rows of a group. The rows stay in their order.

    Any aggregate may be used, and `row_number`, `rank`, `dense_rank`, `lag`, `lead` and `ntile`.
    With a running frame, `last(x) filter (x is not null)` fills gaps from the rows above.

    >>> days = Rows(day=[1, 2, 3], sold=[3, 1, 4])
    >>> show(days >> Window({"so_far": "sum(sold)", "change": "sold - lag(sold)"}, order="day"))
    day  sold  so_far  change
    1    3     3       null
    2    1     4       -2
    3    4     8       3
    """

    columns: dict[str, Expression]
    """An expression for each new column, with no OVER. Outside calls it may use earlier ones."""
    _: KW_ONLY
    by: ColumnNames = Field(default_factory=list)
    """The columns that make a group, named as in `group_by`. By default all the rows make one."""
    adjacent: bool = False
    """Whether a group ends at the first row with another key, even if its key comes again."""
    order: Expressions = Field(default_factory=list)
    """The order within a group, as in `sort`. Equal rows, and by default all, go as they came."""
    frame: Literal["all", "running"] | Positive | None = None
    """What an aggregate sees: the whole group, the rows so far, or this many of the latest.
    By default the rows so far if there is an `order`, and otherwise the whole group."""

    def query(self, rows: Query) -> Ports:
        found = groups(rows, each(self.by), self.adjacent)
        (rows, order), by = ordering(found.rows, each(self.order)), found.keys
        splitter = Splitter(rows, self.columns)
        values = {
            column: call.over(self._window(call, by, order))
            for call, column in splitter.calls.items()
        }
        if not values:
            raise CheckError("no column calls an aggregate or a window function; use derive")
        splitter.check(values)
        return splitter.results(splitter.rows.windowed(values, by))

    def _window(self, call: Call, by: list[str], order: list[str]) -> str:
        partition = f"PARTITION BY {sql.names(by)} " if by else ""
        if call.function in RANKS:
            return f"{partition}ORDER BY {', '.join(order) or ORDINAL}"
        ordered = f"{partition}ORDER BY {', '.join([*order, ORDINAL])}"
        frame = self.frame or ("running" if order else "all")
        if call.function in FRAMELESS:
            return ordered
        if frame == "all":
            whole = f"{ordered} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
            return whole if call.is_ordered else partition
        return f"{ordered} ROWS {'UNBOUNDED' if frame == 'running' else int(frame) - 1} PRECEDING"
