"""Add columns from a table, by key, without disturbing the order of the rows."""

from collections.abc import Collection
from dataclasses import KW_ONLY
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import Expression, TableColumn, TableColumns, each
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.steps.combine import joined
from rowmill.steps.keys import Key, Keyed, keyed, pairs_of, suffixed
from rowmill.steps.operands import column_of
from rowmill.steps.order import turns

Match = Literal["unique", "first", "last", "all"]
Missing = Literal["keep", "drop", "reject"]
Take = dict[TableColumn, str] | TableColumns

_BATCHES_IN_MEMORY = 4
"""Arrow hashes the table anew for each batch, so a table larger than this is joined instead."""


@step
class Lookup(Transform):
    """Add columns from the row of a table that has the same key.

    >>> prices = Rows(item=["nuts"], price=[4])
    >>> show(Rows(item=["figs", "nuts"]) >> Lookup(prices, "item"))
    item  price
    figs  null
    nuts  4
    """

    table: Input
    """The stream to look in."""
    key: Key
    """Columns that both have, or a mapping from columns or expressions to the table's columns."""
    _: KW_ONLY
    take: Take | None = None
    """The table's columns to add, or a mapping of them to new names. By default all but the key."""
    match: Match = "unique"
    """If the table has a key twice: fail, take the first or the last, or make a row of each."""
    missing: Missing = "keep"
    """What becomes of a row with no match. If kept, its new columns are null."""
    match_nulls: bool = False
    """Whether a null key matches a null key."""
    defaults: dict[str, Expression] = Field(default_factory=dict)
    """An expression for a new column of a row with no match. It is cast to the column's type."""
    suffix: str | None = None
    """Added to a new name that the rows have already, as in `join`. Without it that is an error."""
    cast_key: bool = False
    """Whether a key is cast to the table's type, where one is text and the other a number."""

    def query(self, rows: Query) -> Ports:
        table = rows.context.input(self.table)
        keys = [column_of(table, name) for name in pairs_of(self.key).values()]
        asked = _asked(table.columns, self.take, keys)
        names = dict(zip(asked, suffixed(asked, rows.columns, self.suffix or ""), strict=True))
        taken = _apart(rows, {names[name]: column for name, column in asked.items()})
        key = _cast_key(rows, table, self.key) if self.cast_key else self.key
        rows, found, wanted = look_up(rows, table, key, taken, self.match, self.match_nulls)
        defaults = {names[column_of(names, n, "`take`")]: v for n, v in self.defaults.items()}
        return _defaulted(handle_misses(rows, found, self.missing, wanted), found, defaults)


def _cast_key(rows: Query, table: Query, key: Key) -> Key:
    cast = {}
    for mine, theirs in pairs_of(key).items():
        column = schema.find(mine, rows.columns)
        value = column or rows.expression(mine)
        own = rows.types[value] if isinstance(value, str) else value.type
        wanted = table.types[column_of(table, theirs)]
        differs = {schema.family(own), schema.family(wanted)} == {schema.TEXT, "number"}
        given = sql.name(column) if column else mine
        cast[f"CAST(({given}) AS {wanted})" if differs else mine] = theirs
    return cast


def _defaulted(rows: Query, found: str, defaults: dict[str, str]) -> Query:
    values = {}
    for name, default in defaults.items():
        kind = rows.types[name]
        typed = default if kind == schema.NOTHING else f"CAST(({default}) AS {kind})"
        values[name] = f"CASE WHEN {found} THEN {sql.name(name)} ELSE ({typed}) END"
    return rows.derive(values, {name: f"{name} = {v}" for name, v in defaults.items()})


def taken_columns(
    rows: Query, table: Collection[str], take: Take | None, but: Collection[str]
) -> dict[str, str]:
    """The table's columns to add to the rows, from their new names to their old."""
    return _apart(rows, _asked(table, take, but))


def _asked(table: Collection[str], take: Take | None, but: Collection[str]) -> dict[str, str]:
    if take is None:
        take = [name for name in table if name not in but]
    renames = take if isinstance(take, dict) else {name: name for name in each(take)}
    schema.ensure_distinct(renames.values())
    return {new: column_of(table, old) for old, new in renames.items()}


def _apart(rows: Query, taken: dict[str, str]) -> dict[str, str]:
    for name in taken:
        if schema.find(name, rows.columns):
            raise CheckError(f"the rows have a column {name!r} already; rename it in `take`")
    return taken


def handle_misses(rows: Query, found: str, missing: Missing, complaint: str) -> Query:
    if missing == "reject":
        return rows.reject_unless(found, complaint)
    return rows.keep(found) if missing == "drop" else rows


def look_up(
    rows: Query, table: Query, key: Key, taken: dict[str, str], match: Match, match_nulls: bool
) -> tuple[Query, str, str]:
    """The rows with the taken columns; a column that is true or null; SQL that tells of a miss."""
    both = keyed(rows, table, key)
    keys, found = list(both.right_keys.values()), rows.context.hidden("found")
    table = both.right.compute({found: "true"})
    if keys and not match_nulls:
        table = table.where(" AND ".join(f"{column} IS NOT NULL" for column in keys))
    needed = [*keys, found, *([ORIGIN] if ORIGIN in table.types else [])]
    table = table.only({**taken, **{column: column for column in needed}})
    complaint = f"'no match for ' || {sql.described(both.left_keys)}" if keys else "'no match'"
    own, added = list(both.left_keys.values()), [*taken, found]

    def hashed(table: Query) -> Query | None:
        """None if the table is too large for that, or has a key twice."""
        if not (keys and all(_hashes_alike(table.types[column]) for column in keys)):
            return None
        small = rows.context.fetch_small(table, _BATCHES_IN_MEMORY * rows.context.run.batch_rows)
        if small is None:
            return None
        finder = _Finder(own, small.select(keys), small.select(list(taken)), found)
        if finder.distinct < len(small):
            return None
        return both.left.apply(finder, own, {name: table.types[name] for name in added})

    if match != "all":
        # Most tables have no key twice, and then nothing need be sorted to find that out.
        if matched := hashed(table):
            return matched, found, complaint
        table = _one_for_each_key(table, both.right_keys, match)
        if matched := hashed(table):
            return matched, found, complaint
    table = table.only({column: column for column in (*added, *keys)})
    both = Keyed(both.left, table, both.left_keys, both.right_keys)
    rows = joined(both, {name: name for name in added}, "LEFT", both.condition(match_nulls))
    return rows, found, complaint


def _hashes_alike(kind: str) -> bool:
    """Whether Arrow finds equal just the values that DuckDB does: not so 1 month and 30 days."""
    return not (schema.is_nested(kind) or schema.is_float(kind) or kind == "INTERVAL")


def _one_for_each_key(table: Query, keys: dict[str, str], match: Match) -> Query:
    table, turn = turns(table, list(keys.values()), backwards=match == "last")
    if match != "unique":
        return table.where(f"{turn} = 1")
    repeated = (
        f"'the table has ' || {sql.described(keys)} || ' again'" if keys else "'a second row'"
    )
    advice = "set `match` to first, last or all"
    return table.fail(f"CASE WHEN {turn} > 1 THEN {repeated} END", advice)


class _Finder(Processor):
    """Finds rows by hashing in Arrow. Several keys are folded into one, a column at a time."""

    reach = Reach.ANY

    def __init__(self, own: list[str], keys: pa.Table, values: pa.Table, found: str) -> None:
        columns = {name: batches.whole(values[name]) for name in values.column_names}
        self.own, self.flags = own, [found, *(n for n, each in columns.items() if _is_true(each))]
        """The columns that are true wherever there is a match."""
        self.values = {name: each for name, each in columns.items() if name not in self.flags}
        first, *others = map(batches.whole, keys.columns)
        self.first = pc.unique(first)
        self.others: list[tuple[pa.Array, pa.Array]] = []
        codes = batches.index_in(first, self.first)
        for column in others:
            distinct = pc.unique(column)
            pairs = batches.paired(codes, batches.index_in(column, distinct), len(distinct))
            self.others.append((distinct, pc.unique(pairs)))
            codes = batches.index_in(pairs, self.others[-1][1])
        self.distinct = len(self.others[-1][1] if others else self.first)

    def process(self, batch: pa.Table) -> pa.Table:
        # The table's keys are distinct, so the code of a whole key is the place of its row.
        rows = batches.index_in(batch[self.own[0]], self.first)
        for name, (distinct, pairs) in zip(self.own[1:], self.others, strict=True):
            own = batches.index_in(batch[name], distinct)
            rows = batches.index_in(batches.paired(rows, own, len(distinct)), pairs)
        taken = {name: pc.take(each, rows, boundscheck=False) for name, each in self.values.items()}
        return batches.put(batch, taken | dict.fromkeys(self.flags, pc.equal(rows, rows)))


def _is_true(column: pa.Array) -> bool:
    return bool(column.type == pa.bool_() and column.true_count == len(column))
