"""How rows leave a feed: through the outbox, in parcels that are safe to deliver again."""

import json
import uuid
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from rowmill.feeds.store import Store
from rowmill.model.errors import RunError
from rowmill.model.operations import Processor
from rowmill.model.query import Query
from rowmill.model.step import Sink, step


class Tap(Processor):
    """The feed keeps what it takes of each batch. It sees all the columns that anything reads."""

    essential = True
    is_shown = False
    uses: Sequence[str] = ()

    @classmethod
    def on(cls, rows: Query, uses: Iterable[str]) -> Self:
        return cls().attached(rows, uses)

    def attached(self, rows: Query, uses: Iterable[str]) -> Self:
        self.uses = list(uses)
        rows.apply(self, self.uses, keeps=[])
        return self

    def take(self, rows: pa.Table) -> Any:
        return rows

    def process(self, batch: pa.Table) -> pa.Table:
        return batch


@dataclass(frozen=True)
class Parcel:
    label: dict[str, Any]
    """For a file, what is to be done to it. Any other parcel has none."""
    data: bytes = b""
    number: int = 0
    """Rises with each parcel of a group. Set once it is in the outbox."""

    def post(self, store: Store, step: str) -> None:
        store.put("outbox", {"step": step, "label": json.dumps(self.label), "data": self.data})


@dataclass(frozen=True)
class Sender:
    """The group that a parcel is from."""

    name: str
    store: Store
    outage: Callable[[str | None], None]
    """Hears why the sink is waited for, and None when it no longer is."""

    def mark(self, step: str) -> str:
        """Names this step of this group of this very state, to a server."""
        return f"rowmill-{self.store.fact(f'id of {step}') or self.store.fact('id')}-{step}"

    @staticmethod
    def renew_mark(store: Store, step: str) -> None:
        store.note(**{f"id of {step}": uuid.uuid4().hex})


class Halt(RunError):
    """A delivery that waiting will not mend. On any other error the feed waits, and tries again."""

    @classmethod
    def ahead(cls, delivered: int, parcel: Parcel) -> "Halt":
        return cls(
            f"it has had parcel {delivered} from this state, which has come only to "
            f"{parcel.number}; was the state restored from a copy? Rows may come twice from here "
            "on: to accept that, reset this step with `rowmill state reset`"
        )


class Outlet(Tap):
    is_shown = True
    types: Mapping[str, str] = {}
    """The columns of its parcels, if a server may refuse their rows."""

    def take(self, rows: pa.Table) -> tuple[int, Any]:
        return len(rows), self.render(rows)

    @abstractmethod
    def render(self, rows: pa.Table) -> Any:
        """The part of packing that batches can do side by side."""

    def pack(
        self, rendered: Any, sender: Sender, ended: Collection[str], *, closing: bool
    ) -> Iterator[Parcel]:
        """Called within every transaction, with None if there were no rows.

        `ended` has the labels of the inputs that end in it. `closing` is the end of `--once`.
        """
        return iter([] if rendered is None else [Parcel({}, rendered)])

    def deliver(self, parcel: Parcel, sender: Sender) -> None:
        """For the parcels that have no label. It may have had this one before."""
        raise Halt("rows wait for a sink of another kind that had this name; put that back")


@step
class FeedSink(Sink):
    """A sink that knows how to be a feed's."""

    @abstractmethod
    def outlet(self, rows: Query) -> Outlet: ...
