"""Which rows belong together: all that have the same key, or only those that follow one another."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rowmill.model import batches, schema, session, sql
from rowmill.model.operations import Processor, Reach, Scope
from rowmill.model.query import Query

_CASELESS = re.compile(r"(?is)(.*?)\s+collate\s+nocase\s*")
_THE_REST = "*"


@dataclass(frozen=True)
class Groups:
    rows: Query
    columns: list[str]
    """Those that the user named."""
    keys: list[str]
    """The columns that tell one group from another."""


def groups(rows: Query, names: Iterable[str], adjacent: bool = False) -> Groups:
    named, keys = named_columns(rows, names), []
    for column, ignores_case in named:
        keys.append(rows.context.hidden("key") if ignores_case else column)
        rows = rows.compute({keys[-1]: f"lower({sql.name(column)})"}) if ignores_case else rows
    columns = [column for column, _ in named]
    if not adjacent:
        return Groups(rows, columns, keys)
    run, telling = rows.context.hidden("run"), [k for k in keys if rows.types[k] != schema.NOTHING]
    if not telling:
        return Groups(rows.compute({run: "true"}), columns, [run])
    return Groups(rows.apply(_Runs(telling, run), telling, {run: schema.INTEGER}), columns, [run])


def named_columns(rows: Query, names: Iterable[str]) -> list[tuple[str, bool]]:
    """Each column, and whether it is text that `collate nocase` follows. `*` is all the others."""
    named, takes_rest = [], False
    for name in names:
        is_column = schema.find(name, rows.columns)
        if not is_column and name == _THE_REST:
            takes_rest = True
        elif not is_column and (caseless := _CASELESS.fullmatch(name)):
            column = rows.column(caseless[1])
            named.append((column, rows.types[column] == schema.TEXT))
        else:
            named.append((rows.column(name), False))
    rest = [column for column in rows.columns if takes_rest and column not in dict(named)]
    return [*named, *((column, False) for column in rest)]


class _Runs(Processor):
    """Numbers the runs of rows that have the same key."""

    scope = Scope.STREAM
    reach = Reach.ONE

    def __init__(self, keys: list[str], column: str) -> None:
        self.keys, self.column = keys, column
        self.last: pa.Table | None = None
        self.runs = 0
        changes = (f"own_{n} IS DISTINCT FROM above_{n}" for n in range(len(keys)))
        self.query = f"SELECT {' OR '.join(changes)} AS starts FROM batch"

    def process(self, batch: pa.Table) -> pa.Table:
        own = batch.select(self.keys)
        above = pa.concat_tables([self.last or own.slice(0, 1), own.slice(0, len(own) - 1)])
        pairs = {
            f"{side}_{n}": batches.whole(column)
            for side, table in (("own", own), ("above", above))
            for n, column in enumerate(table.columns)
        }
        starts = batches.truths(session.query(self.query, pa.table(pairs))["starts"])
        numbers = self.runs + np.cumsum(starts)
        self.last, self.runs = own.slice(len(own) - 1), int(numbers[-1])
        return batch.append_column(self.column, batches.integers(numbers))
