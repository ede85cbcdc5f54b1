"""All that the engine can do. Every step compiles to a few of these operations.

Rows travel in batches. Only `Gather` needs more than one batch at a time, or has several inputs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum
from pathlib import Path
from typing import Any

import pyarrow as pa

from rowmill.model.expression import Term
from rowmill.model.session import Types


class Scope(StrEnum):
    """What must be in one place for an operation to give the right result."""

    ROW = "row by row"
    KEY = "by key"
    STREAM = "whole stream"


class Reach(Enum):
    """Where on a cluster something can run."""

    HOME = "only in the process that plans the run"
    ONE = "in any one process, which takes all the rows in order"
    PLACED = "in several, if each knows how many rows came before its own"
    ANY = "in several, each of which takes a run of the rows"


Spread = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""As `map`, but on a cluster."""
AS_IT_IS = "FROM input_1"
"""The query of a `Gather` that at most sorts."""


@dataclass(frozen=True)
class Part:
    """A batch that is not yet parsed. Parts are loaded side by side."""

    load: Callable[[], pa.Table]
    progress: float | None = None
    """The share of the source that has been read with this part."""


class Reader(ABC):
    """Where rows come from."""

    types: Types
    open_ended = False
    """Whether the rest of the data may have columns that the sample lacks."""
    endless = False
    """Whether it is a feed's. Then `parts` gives what is waiting, and consumes nothing."""
    paced = False
    """Whether it matters when its rows come, so that no later stage may wait for them all."""

    @abstractmethod
    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        """The rows in order, with at least these columns."""

    def settle(self) -> bool:
        """Base any guessed types on all the data, and say whether they changed."""
        return False

    @property
    def reach(self) -> Reach:
        """Unless this is HOME, it has the three methods below."""
        return Reach.HOME

    def size(self) -> int:
        """About how many bytes it reads."""
        raise NotImplementedError

    def shares(self, size: int, spread: Spread) -> Sequence[Any]:
        """Its rows in order, in parts of about so many bytes. Their origins are noted here."""
        raise NotImplementedError

    def narrowed(self, share: Any) -> "Reader":
        """In another process, a reader of one of the shares."""
        raise NotImplementedError


class Retyped(Exception):
    """A reader met a value that changes a type it had guessed, so the run must start again."""


class Processor(ABC):
    """Python code that works on batches. Columns that it does not know must follow their rows."""

    scope = Scope.ROW
    """Batches are processed side by side if ROW, and otherwise one at a time, in order."""
    essential = False
    """Whether it runs even when nothing reads its rows."""
    endless: bool | None = None
    """Whether a feed may use it, because a restart changes no result. By default, if it is ROW."""
    reach = Reach.HOME
    """Any other is for one that can be pickled, and has no effect but on its rows."""
    users_code: object = None
    """A function that it calls, and that may turn out to remember earlier rows."""
    is_shown = True
    """Whether `check --sql` names it."""

    def skip(self, rows: int) -> None:  # noqa: B027
        """If its reach is PLACED: so many rows come before its first batch."""

    def open(self) -> None:  # noqa: B027
        """Called before the first batch."""

    @abstractmethod
    def process(self, batch: pa.Table) -> pa.Table: ...

    def finish(self) -> None:  # noqa: B027
        """Called after the last batch, if all went well."""

    def close(self) -> None:  # noqa: B027
        """Called last, whatever happened."""


class Turn(IntEnum):
    """The order in which writers prepare, and then commit: what is likelier to fail goes first."""

    CALLS = 1
    DATABASES = 2
    REMOTE_FILES = 3
    FILES = 4
    CURSORS = 5


class Writer(ABC):
    """Where rows go. Nothing shows until `commit`, which comes when every writer has prepared."""

    turn = Turn.FILES
    counted = True
    """Whether its rows count as written."""
    reach = Reach.HOME
    """Unless this is HOME, it has `apart` and `adopt`."""
    unit = 1
    """If its reach is PLACED, each process but the last takes a multiple of so many rows."""

    def apart(self, folder: Path) -> "Writer":
        """A writer for other processes, whose files wait in the folder."""
        raise NotImplementedError

    def made(self) -> Any:
        """Of a writer that is apart, what it has written."""
        raise NotImplementedError

    def adopt(self, made: Any) -> None:
        """Called for each of those, in order, in the place of `write`."""
        raise NotImplementedError

    def render(self, batch: pa.Table) -> Any:
        """The part of writing that can be done side by side."""
        return batch

    @abstractmethod
    def write(self, rendered: Any) -> None:
        """Called for each batch, in order."""

    def prepare(self) -> None:  # noqa: B027
        """Do everything that can still fail."""

    def commit(self) -> None:  # noqa: B027
        """Make the rows visible."""

    def rehearse(self) -> None:  # noqa: B027
        """In the check of a job: leave later tasks what `commit` would, but with no rows."""

    def abort(self) -> None:  # noqa: B027
        """Leave things as they were before the run, even after `commit` where that is possible."""

    def close(self) -> None:  # noqa: B027
        """Called last, whatever happened."""


@dataclass(frozen=True)
class Owner:
    """The step that an operation came from, for messages and counts."""

    name: str
    where: str | None


@dataclass(frozen=True, eq=False)
class Operation:
    owner: Owner
    inputs: tuple["Operation", ...] = field(repr=False)
    types: Types

    @property
    def input(self) -> "Operation":
        return self.inputs[0]

    @property
    def scope(self) -> Scope:
        return Scope.ROW

    @property
    def essential(self) -> bool:
        """Whether it runs even when nothing reads its rows."""
        return False

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        """The input columns from which it makes the wanted ones."""
        return wanted


@dataclass(frozen=True, eq=False)
class Scan(Operation):
    reader: Reader
    counted: bool = True
    """False for rows that the run itself had put aside."""

    @property
    def essential(self) -> bool:
        return self.counted


@dataclass(frozen=True, eq=False)
class Project(Operation):
    """Each output column is an input column, by name, or a term."""

    values: Mapping[str, str | Term]
    reason: str | None = None
    """Where terms can fail: the column that says why."""

    def terms(self, wanted: Collection[str]) -> dict[str, Term]:
        """The terms to evaluate: those wanted, and all that can fail."""
        return {
            name: value
            for name, value in self.values.items()
            if isinstance(value, Term) and (name in wanted or value.can_fail)
        }

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        copied = (self.values.get(name) for name in wanted)
        return frozenset(source for source in copied if isinstance(source, str)).union(
            *(term.uses for term in self.terms(wanted).values())
        )


class Test(Enum):
    TRUE = "IS TRUE"
    NOT_TRUE = "IS NOT TRUE"
    NULL = "IS NULL"
    NOT_NULL = "IS NOT NULL"


@dataclass(frozen=True, eq=False)
class Keep(Operation):
    """Only the rows whose column passes the test."""

    column: str
    test: Test

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        return wanted | {self.column}


@dataclass(frozen=True, eq=False)
class Check(Operation):
    """Fail the run at the first row whose column holds a reason."""

    column: str
    located_by: frozenset[str]
    advice: str = ""
    exit_code: int | None = None

    @property
    def essential(self) -> bool:
        return True

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        return wanted | {self.column} | self.located_by


@dataclass(frozen=True, eq=False)
class Apply(Operation):
    processor: Processor
    uses: frozenset[str]
    adds: frozenset[str]

    @property
    def scope(self) -> Scope:
        return self.processor.scope

    @property
    def essential(self) -> bool:
        return self.processor.essential

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        return (wanted - self.adds) | self.uses


@dataclass(frozen=True, eq=False)
class Number(Operation):
    """Add a column that rises with the rows' order, by any amounts."""

    column: str

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        return wanted - {self.column}


@dataclass(frozen=True, eq=False)
class Gather(Operation):
    """A query over whole streams, named input_1, input_2..., each with an ORDINAL column.

    An input has only the columns that the query names or that are wanted from it, so a query
    passes columns on with `*`. Inputs are read in their order.
    """

    query: str
    order: str
    uses: frozenset[str]
    keys: tuple[tuple[str, ...], ...] = ()
    """For each input, columns such that rows which differ in them never meet."""
    merges_by: str | None = None
    """Set if all it does is to put its inputs together in the order of this column."""
    piecewise: bool = False
    """Whether the first input may come in pieces, whose results then follow one another."""
    by_row: bool = False
    """Whether each row of the result is one of an input, and only its order is the query's work."""

    @property
    def scope(self) -> Scope:
        return Scope.KEY if self.keys else Scope.STREAM

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        return wanted | self.uses


@dataclass(frozen=True, eq=False)
class Write(Operation):
    writer: Writer

    @property
    def scope(self) -> Scope:
        return Scope.STREAM

    @property
    def essential(self) -> bool:
        return True

    def needs(self, wanted: frozenset[str]) -> frozenset[str]:
        return frozenset(self.types)
