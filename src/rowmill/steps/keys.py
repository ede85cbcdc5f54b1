"""The columns by which the rows of two streams are matched."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from rowmill.model import schema, sql
from rowmill.model.options import ColumnNames, Expression, TableColumn, each
from rowmill.model.query import Query
from rowmill.steps.operands import column_of, column_or_value

Key = dict[Expression, TableColumn] | ColumnNames
_NUMBER = "{n}"


@dataclass(frozen=True)
class Keyed:
    """Two streams, each with hidden key columns of the same types."""

    left: Query
    right: Query
    left_keys: dict[str, str]
    """Each hidden column, by the name that the user gave its key."""
    right_keys: dict[str, str]

    def condition(self, match_nulls: bool) -> str:
        equal = "IS NOT DISTINCT FROM" if match_nulls else "="
        pairs = zip(self.left_keys.values(), self.right_keys.values(), strict=True)
        return " AND ".join(f"l.{left} {equal} r.{right}" for left, right in pairs) or "true"


def pairs_of(key: Key) -> dict[str, str]:
    return key if isinstance(key, dict) else {name: name for name in each(key)}


def keyed(left: Query, right: Query, key: Key) -> Keyed:
    """In a mapping, a key on the left may be an expression. Any other is a column."""
    pairs = []
    for mine, theirs in pairs_of(key).items():
        left, value = column_or_value(left, mine if isinstance(key, dict) else left.column(mine))
        pairs.append((mine, value, column_of(right, theirs, "the other stream")))
    return keyed_by(left, right, pairs)


def keyed_by(left: Query, right: Query, pairs: Iterable[tuple[str, str, str]]) -> Keyed:
    """Each pair is what the user calls a key, and its column in each stream."""
    left_keys: dict[str, str] = {}
    right_keys: dict[str, str] = {}
    for mine, value, column in pairs:
        mine = mine if mine not in left_keys else f"{mine} ({column})"
        types = [
            (f"the key {mine}", left.types[value]),
            (f"the other's {column}", right.types[column]),
        ]
        kind = schema.common_type(types)
        kind = schema.TEXT if schema.family(kind) in (schema.NOTHING, schema.TEXT) else kind
        left_keys[mine] = left.context.hidden("key")
        label = column if column not in right_keys else f"{column} ({mine})"
        right_keys[label] = left.context.hidden("key")
        left = left.compute({left_keys[mine]: _as(left, value, kind)})
        right = right.compute({right_keys[label]: _as(right, column, kind)})
    return Keyed(left, right, left_keys, right_keys)


def _as(rows: Query, column: str, kind: str) -> str:
    value = sql.name(column)
    if schema.is_float(kind):
        return f"CAST({value} AS {kind}) + 0"  # Makes -0.0 the 0.0 that it equals.
    return value if rows.types[column] == kind else f"CAST({value} AS {kind})"


def suffixed(names: Iterable[str], present: Collection[str], suffix: str) -> list[str]:
    """Names for columns that come to stand beside others.

    >>> suffixed(["id", "id_1", "n"], ["id"], "_{n}")
    ['id_1', 'id_1_1', 'n']
    """
    if _NUMBER not in suffix:
        return [name + suffix if schema.find(name, present) else name for name in names]
    given: list[str] = []
    for name in names:
        free, number = name, 0
        while schema.find(free, [*present, *given]):
            number += 1
            free = name + suffix.replace(_NUMBER, str(number))
        given.append(free)
    return given
