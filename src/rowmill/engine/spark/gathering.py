"""Share out a query over whole streams, so that its rows come as they would in one place."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from rowmill.engine.layout import Branch
from rowmill.engine.spark.dealing import ByKey, ByRange, Hand, Sampling, sorted_places
from rowmill.engine.spark.pieces import Piece, divided, rows_in
from rowmill.engine.spark.supplies import Querying, Supply
from rowmill.model import batches, schema, sql
from rowmill.model.ipc import unpacked
from rowmill.model.operations import AS_IT_IS, Gather, Operation
from rowmill.model.schema import ORDINAL
from rowmill.model.session import Types

_SAMPLES_A_TASK = 100
_BROADCAST_BATCHES = 4


@dataclass
class Gathering:
    root: Branch
    stored: Mapping[Operation, tuple[list[str], list[Piece]]]
    batch_rows: int
    tasks_for: Callable[[list[Piece]], int]
    store: Callable[[Branch, Supply], list[Piece]]
    """Runs a pass of one stage."""
    collect: Callable[[Any, int], list[Any]]
    """Runs so many tasks."""

    def __post_init__(self) -> None:
        assert isinstance(self.root.stage, Gather)
        self.gather: Gather = self.root.stage
        needs = self.gather.needs(frozenset(self.root.columns))
        self.inputs = [self.stored[each][1] for each in self.gather.inputs]
        self.types = [
            _with_ordinal({c: each.types[c] for c in self.stored[each][0] if c in needs})
            for each in self.gather.inputs
        ]
        self.pieces = [piece for each in self.inputs for piece in each]

    def in_one_place(self) -> Supply:
        return Supply([Querying(self.types, dict(enumerate(self.inputs)))])

    def shared(self) -> tuple[Branch, Supply]:
        gather, tasks = self.gather, self.tasks_for(self.pieces)
        if gather.piecewise and rows_in(self.inputs[1]) <= _BROADCAST_BATCHES * self.batch_rows:
            tables = {1: [t for each in self.inputs[1] for t in each.tables(list(self.types[1]))]}
            parts = divided(self.inputs[0], tasks)
            return self.root, Supply([Querying(self.types, {0: part}, tables) for part in parts])
        if gather.query == AS_IT_IS:  # Any other input is only waited for.
            if gather.order not in ("", ORDINAL):
                return self._sorted(self.inputs[0], self.types[0], gather.order)
            parts = divided(self.inputs[0], tasks)
            return self.root, Supply([Querying(self.types, {0: part}) for part in parts])
        if gather.by_row:
            supply = Supply([Querying(self.types, dict([hand])) for hand in self._hands()])
            return self._then_sorted(supply) if gather.merges_by else (self.root, supply)
        if gather.keys:
            dealing = ByKey(self._hands(), self.types, tasks, gather.keys)
            return self._then_sorted(Supply([Querying(self.types)] * tasks, dealing=dealing))
        return self.root, replace(self.in_one_place(), is_narrow=True)

    def _hands(self) -> list[Hand]:
        return [
            (number, part)
            for number, pieces in enumerate(self.inputs)
            for part in divided(pieces, self.tasks_for(pieces))
        ]

    def _then_sorted(self, supply: Supply) -> tuple[Branch, Supply]:
        """Each task's rows are right, but they must go back among those of the others."""
        order, every = self.gather.order or ORDINAL, _with_ordinal(self.gather.types)
        wanted = {*self.root.columns, *sql.mentioned(order, every)}
        types = {name: kind for name, kind in every.items() if name in wanted}
        unsorted = replace(self.gather, types=types, order="")
        pieces = self.store(Branch(unsorted, unsorted, list(types), list(types)), supply)
        return self._sorted(pieces, _with_ordinal(types), order)

    def _sorted(self, pieces: list[Piece], types: Types, order: str) -> tuple[Branch, Supply]:
        gather, used = self.gather, sql.mentioned(order, types)
        source = Operation(gather.owner, (), types)
        sort = Gather(gather.owner, (source,), gather.types, AS_IT_IS, order, used)
        root, tasks = replace(self.root, stage=sort), self.tasks_for(pieces)
        if tasks == 1:
            return root, Supply([Querying([types], {0: pieces})])
        hands = [(0, part) for part in divided(pieces, tasks)]
        every = max(1, rows_in(pieces) // (tasks * _SAMPLES_A_TASK))
        sampling = Sampling(hands, [name for name in types if name in used], every)
        sample = pa.concat_tables(map(unpacked, self.collect(sampling, len(hands))))
        places = sorted_places(sample, types, order)[np.arange(1, tasks) * len(sample) // tasks]
        dealing = ByRange(hands, [types], tasks, order, sample.take(batches.integers(places)))
        return root, Supply([Querying([types])] * tasks, dealing=dealing)


def _with_ordinal(types: Types) -> dict[str, str]:
    return {**types, ORDINAL: schema.INTEGER}
