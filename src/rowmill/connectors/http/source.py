"""Rows from the responses to one request and its further pages."""

import itertools
import tempfile
import threading
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors.http.endpoint import Endpoint, constant_body
from rowmill.connectors.http.messages import Failure
from rowmill.connectors.http.paging import Walk
from rowmill.connectors.http.settings import READING, HttpStep, Paged
from rowmill.connectors.json_files import JsonRecords
from rowmill.connectors.text_reader import read_text
from rowmill.model import batches, schema
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.jsonpath import JsonPath
from rowmill.model.operations import Part, Reader
from rowmill.model.options import COLUMN_PLACEHOLDER, Names, unescape_braces
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import Source, step

if TYPE_CHECKING:
    from rowmill.connectors.http.client import Client

_SAMPLE_ROWS = 100


@step
class ReadHttp(HttpStep, Source):
    """Read JSON from a web API as `read_json` does from a file, page by page.

    A call that fails, after its retries, fails the run.

    >>> show(ReadHttp(f"{api}/orders", loop="$.orders", paging={"by": "link", "next": "$.next"}))
    id  customer  total
    1   ann       12.50
    2   bob       7.00
    3   ann       30.25
    """

    _: KW_ONLY
    loop: JsonPath | None = None
    """A JSONPath to the records. By default the items of an array, or else the whole response."""
    paging: Paged | None = None
    """How to get further pages: `link`, `offset`, `page`, or a mapping with the details."""
    into: str | None = None
    """Give one text column of this name instead: each response whole, or what `loop` finds."""
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Types by column name. A value that does not fit rejects its row."""
    guess: bool = True
    """Whether other columns get the type that their values suggest, or are text."""
    nulls: Names = Field(default_factory=list)
    """The texts that mean null, such as `NA`."""

    def validate(self) -> None:
        super().validate()
        if not self.url and not self.connection:
            raise CheckError("give a `url` or a `connection`")
        if self.into and (self.columns or self.nulls):
            raise CheckError("`into` gives one column of text, so it takes no `columns` or `nulls`")

    def read(self, context: StepContext) -> Query:
        memo = context.run.memo
        pages = memo.get((context.owner, "pages"), lambda: _Pages(self, Endpoint(self, context)))
        reads = self.method in READING
        if not reads and not context.writes:
            raise CheckError(f"a preview sends no {self.method}, so it cannot show these rows")
        if self.into:
            schema.ensure_allowed([self.into])
            return context.scan(_Bodies(pages, self.into))
        if not reads:
            context.require_data()
        # If the check has not seen the rows, a wrong guess would start the run again after its
        # other steps had acted.
        records = partial(_Records, pages, self.nulls, _SAMPLE_ROWS if reads else None)
        rows = read_text(context, records, self.columns, guess=self.guess)
        if not rows.columns:
            pages.warn("no records came, so there are no columns; `columns` declares them")
        return rows


class _Pages:
    """Each page is fetched once and kept on disk, as guessing types may read it several times."""

    def __init__(self, step: ReadHttp, endpoint: Endpoint) -> None:
        self.endpoint, self.run = endpoint, endpoint.run
        self._whole = bool(step.into and not step.loop)
        self._single = self._whole and not step.paging
        if any(COLUMN_PLACEHOLDER.findall(endpoint.template)):
            cause = "a source has no columns for its URL: write {$name} for a parameter"
            raise CheckError(f"{cause}, and {{{{ for a brace")
        url = unescape_braces(endpoint.template)
        self.shown = endpoint.shown(url)
        call = endpoint.call(step.method, url, *constant_body(step))
        self.warn = cache(partial(self.run.say, endpoint.name))
        try:
            self._walk = Walk(call, step.paging, step.loop, self.warn)
        except Failure as failure:
            raise CheckError(failure.cause) from None
        self._kept: list[tuple[int, list[int]]] = []
        """For each page, where it starts in the file and how long its records are."""
        self._turn = threading.Lock()
        self._client: Client | None = None
        self._failed: str | None = None

    def parts(self, most: int) -> Iterator[tuple[list[bytes], pa.Array]]:
        """Records, with their origins."""
        before = 0
        for number in itertools.count():
            if (records := self._page(number)) is None:
                return
            for start in range(0, len(records), most):
                some = records[start : start + most]
                numbers = before + 1 + np.arange(len(some))
                before += len(some)
                yield some, self.run.origins.of(self.shown, numbers, "record")

    def _page(self, number: int) -> list[bytes] | None:
        with self._turn:
            if number < len(self._kept):
                start, lengths = self._kept[number]
                self._file.seek(start)
                return list(map(self._file.read, lengths))
            if self._failed:
                raise RunError(self._failed)
            try:
                records = self._fetch()
            except Failure as failure:
                page = f"page {number + 1}: " if number else ""
                self._failed = page + self.endpoint.explain(failure)
                raise RunError(self._failed) from None
            if records is not None:
                self._kept.append((self._file.seek(0, 2), list(map(len, records))))
                self._file.writelines(records)
            return records

    def _fetch(self) -> list[bytes] | None:
        from rowmill.connectors.http.client import Client

        if (call := self._walk.following) is None:
            return None
        if self._client is None:
            self._file = self.run.closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._client = Client(self.endpoint)
            self.run.closing.callback(self._client.close)
        background = self._client.background
        reply = background.result(background.start(self._client.send(call, self.endpoint.home)))
        if self._single:
            self._walk.following = None
            return [reply.text().encode()]
        records = self._walk.take(reply)
        return [reply.text().encode()] if self._whole and records else records


class _Records(JsonRecords):
    def __init__(self, pages: _Pages, nulls: Names, sample_rows: int | None) -> None:
        super().__init__(nulls)
        self.pages = pages
        self.sample_rows = sample_rows

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        for records, origins in self.pages.parts(max(size // 128, 1)):
            yield Part(partial(self.load, records, origins, columns))


class _Bodies(Reader):
    def __init__(self, pages: _Pages, column: str) -> None:
        self.pages, self.column = pages, column
        self.types = {column: schema.TEXT, ORIGIN: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for records, origins in self.pages.parts(self.pages.run.batch_rows):
            texts = batches.texts([each.decode() for each in records])
            yield Part(partial(pa.table, {self.column: texts, ORIGIN: origins}))
