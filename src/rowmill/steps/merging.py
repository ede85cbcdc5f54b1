"""Walking two sorted streams side by side."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa

from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Scope
from rowmill.model.options import Expressions, Means, each
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import HIDDEN, ORDINAL
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.steps.keys import Keyed, keyed_by, suffixed
from rowmill.steps.operands import column_or_value
from rowmill.steps.sort_keys import SortKey

_IS_LEFT, _ROW, _RANK, _PLACE, _MET, _RIGHT_PLACE, _RIGHT_ROW = (
    f"{HIDDEN}merge_{name}"
    for name in ("is_left", "row", "rank", "place", "met", "right_place", "right_row")
)


@step
class MergeJoin(Transform):
    """Join two streams that are sorted by their keys, and keep that order, in a full join too.

    Null keys match. Both keys stay, and a name that is taken gets `_1`, `_2` and so on. The streams
    are walked once, side by side, so a row that is out of order may miss its partner; the run
    then says so. For streams in any order, use `join`.

    >>> prices = Rows(item=["figs", "tea"], price=[9, 2])
    >>> show(Rows(item=["nuts", "tea"]) >> MergeJoin(prices, "item", how="full"))
    item  item_1  price
    null  figs    9
    nuts  null    null
    tea   tea     2
    """

    other: Input
    """The right-hand stream."""
    key: Expressions
    """The key, and how both streams are sorted by it, as in `sort`."""
    _: KW_ONLY
    other_key: Annotated[Expressions | None, Means("expression", of="other")] = None
    """The other stream's columns or expressions for the key, if they are not the same."""
    how: Literal["inner", "left", "right", "full"] = "inner"
    """Which unmatched rows are kept."""

    def validate(self) -> None:
        if self.other_key is not None and len(each(self.other_key)) != len(each(self.key)):
            raise CheckError("`key` and `other_key` must be as long as each other")

    def query(self, rows: Query) -> Ports:
        other = rows.context.input(self.other)
        keys = [SortKey.of(rows, text) for text in each(self.key)]
        names = suffixed(other.columns, rows.columns, "_{n}")
        taken = dict(zip(names, other.columns, strict=True))
        theirs = None if self.other_key is None else each(self.other_key)
        return merged(sorted_alike(rows, other, keys, theirs), keys, taken, self.how.upper())


def sorted_alike(
    left: Query, right: Query, keys: Sequence[SortKey], theirs: Sequence[str] | None = None
) -> Keyed:
    pairs = []
    for key, other in zip(keys, theirs or [key.value for key in keys], strict=True):
        left, own = column_or_value(left, key.value)
        right, column = column_or_value(right, other)
        pairs.append((key.value, own, column))
    return keyed_by(left, right, pairs)


def merged(
    both: Keyed,
    keys: Sequence[SortKey],
    taken: Mapping[str, str],
    how: str,
    *,
    singly: bool = False,
) -> Query:
    """The left rows with the `taken` columns of the right, as new names to old.

    Rows of one key pair off in turn if `singly`, and otherwise each with each.
    """
    context = both.left.context
    walked = _ranked(both, keys).apply(
        _Walk(context, singly), [_IS_LEFT, _RANK], {_PLACE: schema.INTEGER, _MET: schema.BOOLEAN}
    )
    query = f"""
        SELECT l.*, r.* RENAME ({ORDINAL} AS {_RIGHT_ROW})
        FROM (
            FROM input_1 POSITIONAL JOIN (
                SELECT {_PLACE}, {_MET} FROM input_3 WHERE {_IS_LEFT} ORDER BY {ORDINAL})
        ) l {how} JOIN (
            FROM input_2 POSITIONAL JOIN (
                SELECT {_PLACE} AS {_RIGHT_PLACE} FROM input_3 WHERE NOT {_IS_LEFT}
                ORDER BY {ORDINAL})
        ) r ON CASE WHEN {_MET} THEN {_PLACE} END = {_RIGHT_PLACE}
    """
    order = f"coalesce({_PLACE}, {_RIGHT_PLACE}), {ORDINAL} NULLS LAST, {_RIGHT_ROW}"
    rows = context.gather([both.left, both.right.only(taken), walked], query, order)
    return rows.only({column: column for column in (*both.left.types, *taken)})


def _ranked(both: Keyed, keys: Sequence[SortKey]) -> Query:
    """The rank of each row's key among all: first for the right stream, and then for the left."""
    left, right = both.left_keys.values(), both.right_keys.values()
    clauses = [key.clause(c, both.left.types[c]) for key, c in zip(keys, left, strict=True)]
    query = f"""
        SELECT {_IS_LEFT}, {_ROW},
            dense_rank() OVER (ORDER BY {", ".join(clauses) or _ROW + " * 0"}) AS {_RANK}
        FROM (
            SELECT true AS {_IS_LEFT}, {ORDINAL} AS {_ROW}, {sql.names(left)} FROM input_1
            UNION ALL SELECT false, {ORDINAL}, {sql.names(right)} FROM input_2
        )
    """
    return both.left.context.gather([both.left, both.right], query, f"{_IS_LEFT}, {_ROW}")


class _Walk(Processor):
    """Gives each row a place in the right stream: its own, or where the walk stands at its turn."""

    scope = Scope.STREAM

    def __init__(self, context: StepContext, singly: bool) -> None:
        self.context, self.singly = context, singly
        self.right = array("q")
        self.start = self.at = self.last = 0
        self.met = False
        self.unsorted: set[str] = set()

    def process(self, batch: pa.Table) -> pa.Table:
        ranks, is_left = batches.numbers(batch[_RANK]), batches.truths(batch[_IS_LEFT])
        places = [self._note(rank) for rank in ranks[~is_left].tolist()]
        met = [False] * len(places)
        for rank in ranks[is_left].tolist():
            if self.singly or rank != self.last:
                self._advance(rank)
            places.append(self.at)
            met.append(self.met)
        columns = {_PLACE: batches.integers(np.array(places)), _MET: batches.flags(np.array(met))}
        return batches.put(batch, columns)

    def _note(self, rank: int) -> int:
        above = self.right[-1] if self.right else 0
        if rank < above:
            self.unsorted.add("the other stream")
        if self.singly or rank != above:
            self.start = len(self.right)
        self.right.append(rank)
        return self.start

    def _advance(self, rank: int) -> None:
        right, at, end = self.right, self.at + self.met, len(self.right)
        if rank < self.last:
            self.unsorted.add("this stream")
        while self.met and not self.singly and at < end and right[at] == self.last:
            at += 1
        while at < end and right[at] < rank:
            at += 1
        self.at, self.last, self.met = at, rank, at < end and right[at] == rank

    def finish(self) -> None:
        for stream in sorted(self.unsorted):
            warning = f"{stream} is not sorted by the key, so rows may have missed their partners"
            self.context.run.say(self.context.owner.name, warning)
