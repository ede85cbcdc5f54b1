"""Arrange operations into passes: each reads one stream once, and feeds a tree of stages."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from rowmill.engine.fusion import Fused, can_follow, is_plain
from rowmill.model.operations import Gather, Number, Operation, Scan


@dataclass(eq=False)
class Branch:
    """A stage, and all that reads its rows."""

    stage: Operation | Fused | None
    """None for rows that an earlier pass has stored."""
    last: Operation
    columns: list[str]
    """Those of its columns that anything reads."""
    stored: list[str] | None
    """The columns to put aside for a later pass, if any pass wants them."""
    branches: list["Branch"] = field(default_factory=list)

    def walk(self) -> Iterator["Branch"]:
        pending = [self]
        while pending:
            yield (branch := pending.pop())
            pending.extend(reversed(branch.branches))


class Layout:
    """The passes that compute `running`, given that the rows of all else they read are stored."""

    def __init__(self, running: Sequence[Operation], keep: Collection[Operation] = ()) -> None:
        self.readers: dict[Operation, list[Operation]] = defaultdict(list)
        self.wanted: dict[Operation, frozenset[str]] = defaultdict(frozenset)
        self.stored = {operation: frozenset(operation.types) for operation in keep}
        self.wanted.update(self.stored)
        for operation in reversed(running):
            needs = operation.needs(self.wanted[operation])
            for source in operation.inputs:
                columns = needs.intersection(source.types)
                self.wanted[source] |= columns
                if isinstance(operation, Gather):
                    self.stored[source] = self.stored.get(source, frozenset()) | columns
                else:
                    self.readers[source].insert(0, operation)

        fresh = set(running)
        earlier = [source for source in self.readers if source not in fresh]
        self.stored = {op: columns for op, columns in self.stored.items() if op in fresh}
        self.passes = [self._root(None, source) for source in earlier] + [
            self._root(each, each) for each in running if isinstance(each, Scan | Gather)
        ]

    def _root(self, stage: Operation | None, operation: Operation) -> Branch:
        root = self._ending_at(stage, operation)
        pending = [root]
        while pending:
            branch = pending.pop()
            branch.branches = [
                self._starting_at(each) for each in self.readers.get(branch.last, [])
            ]
            pending.extend(branch.branches)
        return root

    def _starting_at(self, first: Operation) -> Branch:
        if not self._fuses(first):
            return self._ending_at(first, first)
        run = [first]
        while len(readers := self.readers.get(run[-1], [])) == 1 and run[-1] not in self.stored:
            if not self._fuses(readers[0]) or not can_follow(run, readers[0], self.wanted):
                break
            run.append(readers[0])
        return self._ending_at(Fused(run, self.wanted), run[-1])

    def _fuses(self, operation: Operation) -> bool:
        unread = isinstance(operation, Number) and operation.column not in self.wanted[operation]
        return unread or is_plain(operation)

    def _ending_at(self, stage: Operation | Fused | None, last: Operation) -> Branch:
        stored = _in_order(last, self.stored[last]) if last in self.stored else None
        return Branch(stage, last, _in_order(last, self.wanted[last]), stored)


def _in_order(operation: Operation, columns: Collection[str]) -> list[str]:
    return [column for column in operation.types if column in columns]
