"""Test flows without their files: give sources rows, and look at any step."""

from collections.abc import Mapping, Sequence
from typing import Any

from rowmill import display
from rowmill.api import Launch, Runnable
from rowmill.connectors.tables import Rows, Table
from rowmill.model.step import Source, Stream

__all__ = ["Trial", "show"]


class Trial:
    """A flow with some steps replaced by rows. It writes nothing.

    `sources` maps the name of a step to a list of dicts, a dict of lists, a table, or another
    source. Indexing the trial with `step` or `step.output` runs what leads there, and gives its
    rows as dicts.

    >>> flow = ReadCsv("absent.csv").named("sales") >> Filter("n > 1").named("large")
    >>> trial = Trial(flow, sources={"sales": [{"n": 1}, {"n": 2}]})
    >>> trial["large"], trial["large.otherwise"]
    ([{'n': 2}], [{'n': 1}])
    """

    def __init__(
        self,
        flow: Runnable,
        params: Mapping[str, Any] | None = None,
        *,
        sources: Mapping[str, Any] | None = None,
        env: str | None = None,
    ) -> None:
        replacements = {name: _source(rows) for name, rows in (sources or {}).items()}
        self._launch = Launch(flow, params or {}, env, replacements=replacements)

    def __getitem__(self, stream: str) -> list[dict[str, Any]]:
        return list(self._launch.rows([stream])[0].table.to_pylist())


def _source(rows: Any) -> Source:
    if isinstance(rows, Source):
        return rows
    if isinstance(rows, Mapping):
        return Rows(**rows)
    return Rows(rows) if isinstance(rows, Sequence) else Table(rows)


def show(stream: Stream | Source) -> None:
    """Print all the rows of a stream."""
    rows = Launch(stream).rows([None])[0]
    print(display.aligned([list(map(display.one_line, rows.types)), *display.texts(rows)]))
