"""A call for each row or batch of rows, as a step and as a sink."""

import json
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial
from typing import Any, ClassVar

from rowmill.connectors.http.endpoint import Endpoint
from rowmill.connectors.http.messages import Call, Failure, Reply
from rowmill.connectors.http.paging import Walk
from rowmill.connectors.http.requests import Requests, Row, RowStep
from rowmill.connectors.http.settings import READING, Method, Paged
from rowmill.model import schema, sql
from rowmill.model.errors import CheckError, counted
from rowmill.model.jsonpath import JsonPath
from rowmill.model.operations import Turn, Writer
from rowmill.model.query import Query
from rowmill.model.step import Ports, Sink, Transform, step, write_with


@step
class CallHttp(RowStep, Transform):
    """Make a call for each row, and add the response. A call that fails rejects its row.

    Calls go one at a time and in order, once all the rows have been computed.

    >>> show(Rows(name=["ann"]) >> CallHttp(api + "/customers/{name}"))
    name  response
    ann   {"city": "Oslo"}
    """

    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    _: KW_ONLY
    into: str = "response"
    """The column for the response's body, as text. `extract_json` takes it apart."""
    status_into: str | None = None
    """A column for the status."""
    headers_into: str | None = None
    """A column for the response's headers: a JSON object, with names in lower case."""
    headers_as_sent: bool = False
    """Whether those names keep their case, and a header that is repeated is an array."""
    milliseconds_into: str | None = None
    """A column for the time that the call took."""
    reject_response: bool = True
    """Whether a rejected row has the `status` and the `response` of its call."""
    binary: bool = False
    """Whether the body is kept as bytes."""
    loop: JsonPath | None = None
    """A JSONPath that makes a row of each value. With `batch`, it finds one for each row sent."""
    paging: Paged | None = None
    """As in `read_http`. Without `loop`, each page makes a row."""

    def validate(self) -> None:
        super().validate()
        self.check_requests()
        if self.binary and (self.loop or self.paging):
            raise CheckError("`loop` and `paging` are for JSON, so they do not go with `binary`")
        if self.batch and self.paging:
            raise CheckError("give `batch` or `paging`, not both")

    def query(self, rows: Query) -> Ports:
        from rowmill.connectors.http import dispatch

        context = rows.context
        if self.method not in READING and not context.writes:
            raise CheckError(f"a preview sends no {self.method}, so it cannot go past this step")
        body = "BLOB" if self.binary else schema.TEXT
        wanted = [
            (self.into, body),
            (self.status_into, schema.INTEGER),
            (self.milliseconds_into, schema.INTEGER),
            (self.headers_into, schema.TEXT),
        ]
        names = [name for name, _ in wanted if name is not None]
        schema.ensure_distinct(names)
        schema.ensure_allowed(names)
        held = [context.hidden("reply") for _ in wanted]
        adds = {column: kind for column, (_, kind) in zip(held, wanted, strict=True)}
        rows = dispatch.with_failure_columns(rows, shown=self.reject_response)
        requests = Requests(self, Endpoint(self, context), rows, all_columns=False)
        asking = _Asking(self, cache(partial(context.run.say, context.owner.name)), *held)
        values = [*map(sql.name, held[:-1]), f"CAST({sql.name(held[-1])} AS JSON)"]
        added = {name: v for (name, _), v in zip(wanted, values, strict=True) if name is not None}
        return dispatch.dispatched(requests, asking.ask, adds).compute(added)


@dataclass
class _Asking:
    step: CallHttp
    warn: Callable[[str], object]
    body: str
    status: str
    milliseconds: str
    headers: str

    async def ask(self, send: Any, call: Call, count: int) -> list[tuple[int, Row]]:
        start = time.monotonic()
        results = await self._results(send, call, count)
        taken = {self.milliseconds: round((time.monotonic() - start) * 1000)}
        return [(place, values | taken) for place, values in results]

    async def _results(self, send: Any, call: Call, count: int) -> list[tuple[int, Row]]:
        step = self.step
        if not (step.loop or step.paging):
            reply = await send(call)
            body = reply.body if step.binary else reply.text(encoding=step.encoding)
            values = self._values(reply, body)
            return [(place, values) for place in range(count)]
        walk, found = Walk(call, step.paging, step.loop, self.warn), []
        while walk.following:
            reply = await send(walk.following)
            records = walk.take(reply) or []
            bodies = map(bytes.decode, records) if step.loop or not records else [reply.text()]
            found += [self._values(reply, body) for body in bodies]
        if step.batch and reply.status < 300:
            if len(found) != count:
                cause = f"{step.loop} finds {counted(len(found), 'value')}, not one for each row"
                raise Failure(call, cause, reply)
            return list(enumerate(found))
        found = found or [self._values(reply, None)]
        return [(place, values) for place in range(count) for values in found]

    def _values(self, reply: Reply, body: str | bytes | None) -> Row:
        headers = self._headers(reply) if self.step.headers_into else None
        return {self.body: body, self.status: reply.status, self.headers: headers}

    def _headers(self, reply: Reply) -> str:
        if not self.step.headers_as_sent:
            return json.dumps(reply.headers)
        by_name: dict[str, list[str]] = {}
        for name, value in reply.header_lines:
            by_name.setdefault(name, []).append(value)
        return json.dumps({name: each if each[1:] else each[0] for name, each in by_name.items()})


@step
class WriteHttp(RowStep, Sink):
    """Send each row, or each batch of rows, as JSON. A call that fails rejects its rows.

    Calls go one at a time and in order, once all the rows have been computed. They cannot be
    undone if the run fails later. Only the rows that the server took are passed on.

    >>> run(Rows(id=[1, 2, 3]) >> WriteHttp(f"{api}/events", batch=2)).written
    {'write_http': 3}
    """

    repeatable: ClassVar[bool] = False

    _: KW_ONLY
    method: Method = "POST"
    """Any HTTP method. With POST, PUT and PATCH the body is by default all the columns."""

    def validate(self) -> None:
        super().validate()
        self.check_requests()

    def query(self, rows: Query) -> Ports:
        from rowmill.connectors.http import dispatch

        context, has_body = rows.context, self.method in ("POST", "PUT", "PATCH")
        rows = dispatch.with_failure_columns(rows)
        requests = Requests(self, Endpoint(self, context), rows, all_columns=has_body)
        if not context.writes:
            return requests.rows.reject("NULL")  # Its rejects have their columns all the same.
        rows = dispatch.dispatched(requests, _deliver, {})
        self.write(rows)
        return rows

    def write(self, rows: Query) -> None:
        write_with(_Delivered(), rows, [])


async def _deliver(send: Any, call: Call, count: int) -> list[tuple[int, Row]]:
    await send(call)
    return [(place, {}) for place in range(count)]


class _Delivered(Writer):
    """Rows that reach it have been sent. It is there so that they count as written."""

    turn = Turn.CALLS

    def write(self, rendered: Any) -> None:
        pass
