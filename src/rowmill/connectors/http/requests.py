"""From rows to calls: SQL makes the values text, and Python puts them in their places."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, replace
from typing import Annotated, Any
from urllib.parse import quote, urljoin

from pydantic import Field

from rowmill.connectors.http import messages
from rowmill.connectors.http.endpoint import Endpoint, check_header_name, constant_body
from rowmill.connectors.http.messages import Call, Failure, Origin, is_within, origin_of
from rowmill.connectors.http.settings import HttpStep
from rowmill.model import conversion, schema, sql, values
from rowmill.model.errors import CheckError, RunError
from rowmill.model.options import (
    COLUMN_PLACEHOLDER,
    NAMES_COLUMNS,
    ColumnName,
    ColumnNames,
    Encoding,
    Expression,
    Positive,
    each,
)
from rowmill.model.query import Query
from rowmill.model.step import step

Row = dict[str, Any]
_TEXT = messages.CONTENT_TYPES["text"]


@step
class RowStep(HttpStep):
    url: Annotated[str, NAMES_COLUMNS] = ""
    """The address, or with a `connection` the rest of it. `{column}` is a value, kept as text."""
    _: KW_ONLY
    url_from: Expression | None = None
    """A column with each row's whole URL. With a `connection`, other origins are refused."""
    params_from: dict[str, Expression] | ColumnNames = Field(default_factory=list)
    """Columns that are query parameters, or a mapping of their names to expressions."""
    headers_from: dict[str, Expression] | ColumnNames = Field(default_factory=list)
    """Columns that are headers, or a mapping of their names to expressions."""
    body_from: dict[str, Expression] | list[ColumnName] | Expression | None = None
    """The column that is the body; or its members, as a list of columns or a mapping."""
    batch: Positive | None = None
    """Send up to this many rows in a call: as a JSON array, or as lines in the format `text`."""
    under: str | None = None
    """Put that array in an object under this name, beside the members of `body`."""
    concurrency: Annotated[int, Field(ge=1, le=100)] = 1
    """How many calls may be under way at once. Rows keep their order."""
    encoding: Encoding = "utf-8"
    """That of a body that is one column of text, and of a response that names no charset."""

    def check_requests(self) -> None:
        if self.url and self.url_from:
            raise CheckError("give `url` or `url_from`, not both")
        if not (self.url or self.url_from or self.connection):
            raise CheckError("give a `url` or a `connection`")
        if self.under and (not self.batch or self.body_format == "text"):
            raise CheckError("`under` needs a `batch` in JSON")
        if self.batch and self.body_format == "form":
            raise CheckError("a `batch` is JSON or lines of text, not a form")
        if self.body is None or not (self.batch or self.body_from):
            return
        has_room = self.under or not isinstance(self.body_from, str)
        if not (has_room and isinstance(self.body, dict)):
            raise CheckError("`body` can only be a mapping of members to add to those from rows")


class Requests:
    """`rows` has the hidden `columns` from which `calls` are made, and only rows that are fit."""

    def __init__(self, step: RowStep, endpoint: Endpoint, rows: Query, *, all_columns: bool):
        self.step, self.endpoint, self.rows = step, endpoint, rows
        self.columns: list[str] = []
        self._complaints: list[str] = []
        self._places = {
            found[1]: self._place(found[1], "?" in endpoint.template[: found.start()])
            for found in reversed(list(COLUMN_PLACEHOLDER.finditer(endpoint.template)))
            if found[1]
        }
        self._link = step.url_from and self._whole_url(step.url_from)
        self._params = self._fields(_named(step.params_from))
        self._headers = {n: self._header(n, x) for n, x in _named(step.headers_from).items()}
        self._constant, self._format = constant_body(step)
        self._form: dict[str, str] = {}
        self._body: str | None = None
        by_default = step.batch or (all_columns and step.body is None)
        if source := step.body_from or (list(rows.columns) if by_default else None):
            self._plan_body(source)
        if self._complaints:
            self.rows = self.rows.reject(f"coalesce({', '.join(self._complaints)})")

    def _value(self, text: str) -> tuple[str, str]:
        """The SQL and the type of a column, or else of an expression."""
        column = schema.find(text, self.rows.columns)
        if column is None:
            self.rows, column = self.rows.hold(text)
        return sql.name(column), self.rows.types[column]

    def _keep(self, value: str) -> str:
        self.columns.append(column := self.rows.context.hidden("request"))
        self.rows = self.rows.compute({column: value})
        return column

    def _refuse(self, condition: str, label: str, column: str, fault: str) -> None:
        reason = f"{sql.literal(label)} || {sql.shown(sql.name(column))} || {sql.literal(fault)}"
        self._complaints.append(f"CASE WHEN {condition} THEN {reason} END")

    def _place(self, name: str, in_query: bool) -> str:
        column = self._keep(_text(*self._value(self.rows.column(name))))
        unfit = f"{sql.name(column)} IS NULL"
        unfit += "" if in_query else f" OR {sql.name(column)} IN ('', '.', '..')"
        self._refuse(unfit, f"column {name}: ", column, " cannot be in a URL")
        return column

    def _whole_url(self, text: str) -> str:
        endpoint = self.endpoint
        if endpoint.has_credentials and not (endpoint.home or endpoint.auth.any_host):
            cause = "with `url_from`, any host in the data would get the credentials"
            raise CheckError(f"{cause}; give a `connection` for the one that may")
        column = self._keep(_text(*self._value(text)))
        self._refuse(f"coalesce({sql.name(column)}, '') = ''", f"{text}: ", column, " is no URL")
        return column

    def _fields(self, given: Mapping[str, str]) -> dict[str, str]:
        fields = {}
        for name, text in given.items():
            value, kind = self._value(text)
            if kind.endswith("[]"):
                items = f"list_transform({value}, lambda item: {_text('item', kind[:-2])})"
                fields[name] = self._keep(items)
            else:
                fields[name] = self._keep(_text(value, kind))
        return fields

    def _header(self, name: str, text: str) -> str:
        check_header_name(name)
        column = self._keep(_text(*self._value(text)))
        # The value is not shown, as it may be a credential.
        reason = sql.literal(f"the header {name} would hold a line break or a control character")
        unfit = f"regexp_matches({sql.name(column)}, {sql.literal(messages.CONTROL)})"
        self._complaints.append(f"CASE WHEN {unfit} THEN {reason} END")
        return column

    def _plan_body(self, source: Mapping[str, str] | list[str] | str) -> None:
        step = self.step
        self._format = step.body_format or "json"
        if isinstance(source, str):
            self._body = self._keep(self._whole_body(*self._value(source)))
            self._refuse(
                f"{sql.name(self._body)} IS NULL", f"{source}: ", self._body, " is no body"
            )
            if step.batch and self._format == "text":
                breaks = f"regexp_matches({sql.name(self._body)}, '[\\r\\n]')"
                self._refuse(breaks, f"{source}: ", self._body, " is more than one line")
        elif self._format == "form":
            self._form = self._fields(_named(source))
        else:
            constants = {} if step.under else step.body or {}
            members = {
                n: (sql.literal(values.json_of(v)), schema.JSON) for n, v in constants.items()
            }
            members |= {name: self._value(text) for name, text in _named(source).items()}
            self._body = self._keep(conversion.json_object(members))

    def _whole_body(self, value: str, kind: str) -> str:
        if self._format == "form" and kind != schema.TEXT:
            raise CheckError("a form is made of several columns: give `body_from` as a list")
        if not self.step.batch and kind in (schema.TEXT, "BLOB"):
            self._format = self.step.body_format or ("text" if kind == schema.TEXT else "binary")
            return value
        return conversion.to_json(value, kind) if self._format == "json" else _text(value, kind)

    def calls(self, rows: Iterable[Row]) -> Iterator[tuple[Call, int]]:
        """Each call, and the count of its rows. Rows share one only if just their bodies differ."""
        envelope = [column for column in self.columns if column != self._body]
        group: list[Row] = []
        for row in rows:
            if group and any(row[column] != group[0][column] for column in envelope):
                yield self._call(group), len(group)
                group = []
            group.append(row)
            if len(group) == (self.step.batch or 1):
                yield self._call(group), len(group)
                group = []
        if group:
            yield self._call(group), len(group)

    def home_of(self, call: Call) -> Origin | None:
        """The origin that may have the call's headers. A Failure if the call may not be made."""
        if not self._link:
            return self.endpoint.home
        if not (origin := origin_of(call.url)):
            raise Failure(call, "it is no URL that starts with http:// or https://")
        if self.endpoint.home and not is_within(call.url, self.endpoint.home):
            raise Failure(call, "it is not on the host of the connection, so it was not called")
        return origin

    def _call(self, group: list[Row]) -> Call:
        row = group[0]
        call = self.endpoint.call(
            self.step.method, self._url(row), self._bytes(group), self._format
        )
        if not self.step.batch and call.headers.get("Content-Type") == _TEXT:
            call = call.with_headers(
                [("Content-Type", f"text/plain; charset={self.step.encoding}")]
            )
        if self._params:
            params = {name: row[column] for name, column in self._params.items()}
            call = replace(call, url=messages.with_params(call.url, params))
        given = [(name, row[column]) for name, column in self._headers.items()]
        return call.with_headers(pair for pair in given if pair[1] is not None) if given else call

    def _url(self, row: Row) -> str:
        def filled(found: re.Match[str]) -> str:
            return quote(row[self._places[found[1]]], safe="") if found[1] else found[0][0]

        if not self._link:
            return COLUMN_PLACEHOLDER.sub(filled, self.endpoint.template)
        link: str = row[self._link].partition("#")[0]
        base = self.endpoint.template.partition("?")[0]
        try:
            return urljoin(base.rstrip("/") + "/", link) if base else link
        except ValueError:
            return link

    def _bytes(self, group: list[Row]) -> bytes | None:
        step = self.step
        if self._form:
            fields = {name: group[0][column] for name, column in self._form.items()}
            return messages.encoded({**(step.body or {}), **fields}).encode()
        if self._body is None:
            return self._constant
        bodies = [row[self._body] for row in group]
        if not step.batch:
            return bodies[0] if isinstance(bodies[0], bytes) else self._encoded(bodies[0])
        if self._format == "text":
            return "".join(f"{line}\n" for line in bodies).encode()
        array = f"[{','.join(bodies)}]"
        if not step.under:
            return array.encode()
        members = {name: values.json_of(value) for name, value in (step.body or {}).items()}
        members[step.under] = array
        return f"{{{','.join(f'{json.dumps(n)}:{text}' for n, text in members.items())}}}".encode()

    def _encoded(self, body: str) -> bytes:
        try:
            return body.encode(self.step.encoding if self._format == "text" else "utf-8")
        except UnicodeEncodeError as error:
            raise RunError(f"{self.step.encoding} has no {body[error.start]!r}") from None


def _named(given: Mapping[str, str] | list[str] | str) -> Mapping[str, str]:
    return given if isinstance(given, Mapping) else {name: name for name in each(given)}


def _text(value: str, kind: str) -> str:
    if kind.startswith(schema.TIMESTAMP) and not schema.is_nested(kind):
        return f"""trim({conversion.to_json(value, kind)}, '"')"""
    return conversion.to_text(value, kind)
