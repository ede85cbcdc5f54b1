"""Steps that make one stream of two or more."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal, Self

from pydantic import Field

from rowmill.model import expression, schema, sql, syntax
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.expression import Bindings
from rowmill.model.options import ColumnNames, Expression, Means, each
from rowmill.model.query import Query, combine, last_fork
from rowmill.model.schema import HIDDEN, INDEX, ORDINAL
from rowmill.model.step import Input, Inputs, Ports, Ref, Transform, step
from rowmill.steps.groups import named_columns
from rowmill.steps.keys import Keyed, keyed, pairs_of, suffixed
from rowmill.steps.merging import merged, sorted_alike
from rowmill.steps.operands import column_of
from rowmill.steps.order import turns
from rowmill.steps.sort_keys import SortKey

_RIGHT_ORDINAL = HIDDEN + "right_ordinal"


@step
class Union(Transform):
    """Put other streams' rows with this one's. Columns match by name; a missing one is null.

    >>> odd = Generate(4) >> Filter("n % 2 = 1")
    >>> show(odd >> Derive(n="-n") >> Union(odd.otherwise, order="source"))
    n
    -1
    2
    -3
    4
    """

    others: Inputs
    """The other streams. One that is switched off is left out."""
    _: KW_ONLY
    order: Literal["append", "source"] = "append"
    """One stream after another; or, for branches of one stream, in the order they had there.
    In a feed it is always the latter."""
    match: Literal["name", "position"] = "name"
    """By `position`, the others' columns take the names of this stream's, as in SQL."""

    def without(self, live: list[Ref]) -> Self:
        return self._copy(others=live[1:])

    def query(self, rows: Query) -> Ports:
        inputs = [rows, *map(rows.context.input, self.inputs())]
        if len(inputs) == 1:
            return rows
        if self.match == "position":
            inputs = [_named_like(rows, stream) for stream in inputs]
        endless = [each.is_endless for each in inputs]
        if any(endless) and not all(endless):
            raise CheckError("in a feed, a union takes only branches of the feed's own rows")
        fork = last_fork(inputs) if self.order == "source" or all(endless) else None
        if self.order == "source" and fork is None:
            raise CheckError("only branches of one stream can go back into its order")
        found: dict[str, list[tuple[str, str]]] = {}
        for stream, label in zip(inputs, ["the main input", *self.inputs()], strict=True):
            for name, kind in stream.columns.items():
                known = schema.find(name, found) or name
                found.setdefault(known, []).append((f"{name} in {label}", kind))
        types = {name: schema.common_type(kinds) for name, kinds in found.items()}
        return combine([_as_types(stream, types) for stream in inputs], fork).select(list(types))


def _named_like(first: Query, rows: Query) -> Query:
    names = [*first.columns, *list(rows.columns)[len(first.columns) :]][: len(rows.columns)]
    schema.ensure_distinct(names)
    return rows.select(dict(zip(names, rows.columns, strict=True)))


def _as_types(rows: Query, types: dict[str, str]) -> Query:
    own = {name: schema.find(name, rows.columns) for name in types}
    return rows.compute(
        {
            name: f"CAST({sql.name(own[name] or '') if own[name] else 'NULL'} AS {kind})"
            for name, kind in types.items()
            if rows.types.get(name) != kind
        }
    )


def joined(
    both: Keyed, taken: dict[str, str], how: str, condition: str, *, right_first: bool = False
) -> Query:
    """The left rows with the `taken` columns of the right, as new names to old."""
    keys = {column: column for column in both.right_keys.values()}
    right = both.right.only({**taken, **keys})
    order = [ORDINAL, _RIGHT_ORDINAL]
    query = f"""
        SELECT l.*, r.* RENAME ({ORDINAL} AS {_RIGHT_ORDINAL})
        FROM input_1 l {how} JOIN input_2 r ON {condition}
    """
    by = ", ".join(f"{column} NULLS LAST" for column in (order[::-1] if right_first else order))
    inputs, by_key = [both.left, right], [[*both.left_keys.values()], [*both.right_keys.values()]]
    rows = both.left.context.gather(inputs, query, by, by_key, piecewise=how in ("LEFT", "INNER"))
    return rows.only({column: column for column in rows.types if column != _RIGHT_ORDINAL})


@step
class Join(Transform):
    """Pair each row with every row of another stream that has its key.

    Pairs come in the order of this stream, or of the other in a right join. In a full join the
    other's unmatched rows come last. A key with one name on both sides is one column.

    >>> prices = Rows(item=["nuts", "tea"], price=[4, 2])
    >>> show(Rows(item=["nuts", "figs"]) >> Join(prices, "item", how="full"))
    item  price
    nuts  4
    figs  null
    tea   2
    """

    other: Input
    """The right-hand stream."""
    key: dict[Expression, Annotated[str, Means("column", of="other")]] | ColumnNames = Field(
        default_factory=list
    )
    """Columns that both have, or a mapping from this stream's columns to the other's."""
    _: KW_ONLY
    how: Literal["inner", "left", "right", "full", "cross"] = "inner"
    """Which unmatched rows are kept. A cross join pairs every row with every other."""
    condition: Expression | None = None
    """What must also be true of a pair, by the result's names. If it fails, so does the run."""
    match_nulls: bool = False
    """Whether a null key matches a null key."""
    suffix: str = "_right"
    """Added to the name of a column of the other stream that this one has too.
    In it, `{n}` is the lowest number that makes the name new."""

    def validate(self) -> None:
        if self.how == "cross" and self.key:
            raise CheckError("a cross join has no key")
        if self.how != "cross" and not (self.key or self.condition):
            raise CheckError("set a `key` or a `condition`, or else how: cross")

    def query(self, rows: Query) -> Ports:
        both = keyed(rows, rows.context.input(self.other), self.key)
        pairs = zip(pairs_of(self.key).items(), both.right_keys.values(), strict=True)
        shared = {rows.column(a): (a, right) for (a, b), right in pairs if a.lower() == b.lower()}
        names = [name for name in both.right.columns if not schema.find(name, shared)]
        renamed = suffixed(names, rows.columns, self.suffix)
        schema.ensure_distinct([*rows.columns, *renamed])
        taken = dict(zip(renamed, names, strict=True))

        condition = both.condition(self.match_nulls)
        if self.condition:
            types = {**rows.columns, **{new: both.right.types[old] for new, old in taken.items()}}
            condition += f" AND ({_of_a_pair(self.condition, types, rows.context.bindings)})"
        how = "INNER" if self.how == "cross" else self.how.upper()
        rows = joined(both, taken, how, condition, right_first=self.how == "right")
        if self.how not in ("right", "full"):
            return rows
        either = {
            column: f"coalesce({both.left_keys[name]}, {right})"
            for column, (name, right) in shared.items()
            if both.right.types[both.right.column(name)] != schema.NOTHING
        }
        return rows.compute(either)


def _of_a_pair(condition: str, types: dict[str, str], bindings: Bindings) -> str:
    term = expression.compile_expression(condition, types, bindings)
    if term.type not in (schema.BOOLEAN, schema.NOTHING):
        kind = schema.type_name(term.type)
        raise TypeMismatch(f"a condition must be true or false, but this is {kind}: {condition}")
    # A call of a Python function names its row's place in the batch, and a pair has none.
    tree = syntax.rewrite(
        syntax.parse(term.sql), lambda node: "NULL" if syntax.column_name(node) == INDEX else None
    )
    return syntax.render(tree)


@step
class Compare(Transform):
    """Compare this stream with an earlier version of it, and say what became of each row.

    A row is `same`, `changed` or `added`; then come the earlier rows that were `removed`.
    A key that comes twice in either stream is an error.

    >>> before = Rows(id=[1, 2], price=[4, 2])
    >>> show(Rows(id=[1, 3], price=[5, 9]) >> Compare(before, "id"))
    id  price  change
    1   5      changed
    3   9      added
    2   2      removed
    """

    before: Input
    """The earlier version."""
    key: ColumnNames
    """The columns that identify a row."""
    _: KW_ONLY
    columns: ColumnNames | None = None
    """The columns to compare, named as in `group_by`. By default all of this stream's."""
    into: str = "change"
    """The column for the verdict."""
    take: dict[Annotated[str, Means("column", of="before")], str] = Field(default_factory=dict)
    """Columns of the earlier version to add after the verdict, each with its new name."""
    merge: bool = False
    """Whether both streams are sorted by `key`, which is then as in `sort`, and are walked as in
    `merge_join`. The result is in that order, and rows with one key pair off in turn."""

    def validate(self) -> None:
        if not self.key:
            raise CheckError("`key` names no column")

    def query(self, rows: Query) -> Ports:
        before = rows.context.input(self.before)
        schema.ensure_distinct([*rows.columns, self.into, *self.take.values()])
        old = {name: rows.context.hidden("old") for name in _in_both(rows, before)}
        differs = self._differences(rows, before, old)
        now, then = rows.context.hidden("now"), rows.context.hidden("then")
        taken = {held: before.column(name) for name, held in old.items()} | {then: then}
        added = {new: rows.context.hidden("taken") for new in self.take.values()}
        for name, new in self.take.items():
            taken[added[new]] = column_of(before, name, "the earlier version")
        rows = self._paired(rows.compute({now: "true"}), before.compute({then: "true"}), taken)
        verdict = f"""
            CASE WHEN {then} IS NULL THEN 'added' WHEN {now} IS NULL THEN 'removed'
                 WHEN {" OR ".join([*differs, "false"])} THEN 'changed' ELSE 'same' END
        """
        latest = {
            n: f"CASE WHEN {now} THEN {sql.name(n)} ELSE {held} END" for n, held in old.items()
        }
        return rows.compute({**latest, self.into: verdict, **added})

    def _paired(self, rows: Query, before: Query, taken: dict[str, str]) -> Query:
        if self.merge:
            keys = [SortKey.of(rows, text) for text in each(self.key)]
            return merged(sorted_alike(rows, before, keys), keys, taken, "FULL", singly=True)
        left = _unique(rows, self.key, "this stream")
        both = keyed(left, _unique(before, self.key, "the earlier version"), self.key)
        return joined(both, taken, "FULL", both.condition(match_nulls=True))

    def _differences(self, rows: Query, before: Query, old: dict[str, str]) -> list[str]:
        compared = named_columns(rows, rows.columns if self.columns is None else each(self.columns))
        if lacking := [name for name, _ in compared if not schema.find(name, before.columns)]:
            advice = "name the `columns` to compare"
            raise CheckError(f"the earlier version lacks {lacking[0]!r}; {advice}")
        return [
            f"{sql.name(name)}{' COLLATE nocase' * ignores_case} IS DISTINCT FROM {old[name]}"
            for name, ignores_case in compared
        ]


def _in_both(rows: Query, before: Query) -> list[str]:
    """The columns that both versions have. Their types must go together."""
    names = [name for name in rows.columns if schema.find(name, before.columns)]
    for name in names:
        earlier = before.types[before.column(name)]
        schema.common_type([(name, rows.types[name]), (f"the earlier {name}", earlier)])
    return names


def _unique(rows: Query, key: list[str] | str, where: str) -> Query:
    columns = {name: column_of(rows, name, where) for name in each(key)}
    rows, turn = turns(rows, list(columns.values()))
    complaint = f"{sql.described(columns)} || {sql.literal(f' comes twice in {where}')}"
    return rows.fail(f"CASE WHEN {turn} > 1 THEN {complaint} END")
