"""The options that the HTTP steps share."""

import re
from abc import abstractmethod
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError
from rowmill.model.jsonpath import JsonPath
from rowmill.model.options import NAMES_COLUMNS, Count, Duration, Options, Size, one_or_more
from rowmill.model.step import Step, step

READING = ("GET", "HEAD")
"""The methods that a preview may use."""

_PERIODS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_STATUSES = r"^[345]\d\d-[345]\d\d$"


def gap_of(rate: str) -> float:
    """The seconds from one call to the next.

    >>> gap_of("4/s"), gap_of("100/15m")
    (0.25, 9.0)
    """
    found = re.fullmatch(r"(0*[1-9]\d*) */ *(\d*) *([smhd])", rate)
    if not found:
        raise ValueError(f"it should be calls in a time, such as 10/s or 100/15m, not {rate!r}")
    return int(found[2] or 1) * _PERIODS[found[3]] / int(found[1])


def _rate(rate: str) -> str:
    gap_of(rate)
    return rate


def _response_size(size: int) -> int:
    if not 0 < size <= 1_000_000_000:
        raise ValueError("it should be more than 0, and at most 1GB")
    return size


def _method(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z-]*", name):
        raise ValueError(f"it should be a word such as GET or POST, not {name!r}")
    return name.upper()


Method = Annotated[str, AfterValidator(_method)]
Status = Annotated[int, Field(ge=300, le=599)] | Annotated[str, Field(pattern=_STATUSES)]


def statuses(given: list[Status] | Status) -> set[int]:
    """
    >>> sorted(statuses([304, "401-403"]))
    [304, 401, 402, 403]
    """
    ranges = [str(each).split("-") for each in (given if isinstance(given, list) else [given])]
    return {status for ends in ranges for status in range(int(ends[0]), int(ends[-1]) + 1)}


class Auth(Options):
    """Basic with a `user`, bearer with a `token`, or OAuth2 client credentials with `token_url`."""

    user: str | None = None
    """The name to log in with, or the OAuth2 client's id. By default the connection's."""
    password: str | None = Field(default=None, repr=False)
    """The password, or the OAuth2 client's secret. By default the connection's."""
    token: str | None = Field(default=None, repr=False)
    """A bearer token."""
    token_url: str | None = None
    """Where OAuth2 tokens come from."""
    form: dict[str, str] = Field(default_factory=dict)
    """Further fields of the request for a token, such as `scope` or `audience`."""
    in_body: bool = False
    """Whether the client's id and secret go in that request's body, and not in a header."""
    any_host: bool = False
    """Whether the login goes to whichever host `url_from` names. Only for data that you trust."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "Auth":
        if self.token is not None and (self.user or self.password or self.token_url):
            raise ValueError("a bearer `token` goes with no `user`, `password` or `token_url`")
        if (self.form or self.in_body) and not self.token_url:
            raise ValueError("`form` and `in_body` need a `token_url`")
        return self


class Paging(Options):
    """How one page leads to the next."""

    by: Literal["link", "cursor", "offset", "page"]
    """A link to follow, a cursor to send back, a count of the records so far, or a page number."""
    next: JsonPath | None = None
    """Where a response has its cursor or its link. By default a link is in the `Link` header."""
    param: str | None = None
    """The query parameter for the cursor, the offset or the number. By default the word in `by`."""
    in_body: bool = False
    """Whether `param` is a member of the JSON body instead, such as `variables.after`."""
    start: Count | None = None
    """The first offset, by default 0, or the first page's number, by default 1."""
    more: JsonPath | None = None
    """Where a response says, as true or false, whether there are more pages."""
    total: JsonPath | None = None
    """Where a response says how many records there are in all. Getting fewer is a failure."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> "Paging":
        unused = {"link": ["param", "in_body", "start"], "cursor": ["start"]}.get(self.by, ["next"])
        for name in unused:
            if getattr(self, name) is not type(self).model_fields[name].default:
                raise ValueError(f"paging by {self.by} has no use for `{name}`")
        if self.by == "cursor" and not self.next:
            raise ValueError("paging by cursor needs `next`, a JSONPath to the cursor")
        return self


Paged = Annotated[
    Paging,
    BeforeValidator(
        lambda given: {"by": given} if isinstance(given, str) else given,
        json_schema_input_type=Paging | Literal["link", "offset", "page"],
    ),
]


@step
class HttpStep(Step):
    url: Annotated[str, NAMES_COLUMNS] = ""
    """The address, or with a `connection` the rest of it. `{$name}` is a parameter's value."""
    _: KW_ONLY
    method: Method = "GET"
    """Any HTTP method."""
    connection: Connects | None = None
    """A base URL with its login. Its `options` may set `params`, `headers`, `auth` and limits."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Query parameters. A list repeats its name, and null leaves it out."""
    headers: dict[str, Any] = Field(default_factory=dict)
    """Request headers. None of them follows a redirect or a link to another origin."""
    body: Any = None
    """Text, which is sent as it is, or a mapping or a list."""
    body_format: Literal["json", "form", "text"] | None = None
    """By default `text` for a body that is text, and `json` for any other."""
    auth: Auth | None = None
    """How to log in. By default basic, if the connection or the URL has a user."""
    ca_file: Path | str | None = None
    """The certificates to trust, in PEM form, in place of the public ones."""
    accept: Annotated[list[Status] | Status, one_or_more(Status)] = Field(default_factory=list)
    """Statuses that are no failure, besides 200 to 299. `400-499` is a range of them."""
    timeout: Duration | None = None
    """The time for one attempt, from connecting to the last byte. By default 30s."""
    retries: Count | None = None
    """How often a call is repeated after a failure that may pass. By default 3."""
    retry_wait: Duration | None = None
    """The wait before the first retry, which doubles each time. By default 1s."""
    max_wait: Duration | None = None
    """The longest wait before a retry. A longer `Retry-After` fails the call. By default 5m."""
    idempotent: bool | None = None
    """Whether a call that may have arrived can be repeated. By default not a POST or a PATCH."""
    rate: Annotated[str, AfterValidator(_rate)] | None = None
    """The most calls in a time, such as `10/s` or `100/15m`. They are evenly spaced."""
    max_size: Annotated[Size, AfterValidator(_response_size)] | None = None
    """The largest response once unpacked, up to 1GB. By default 100MB."""

    @abstractmethod
    def validate(self) -> None:
        if self.body_format == "form" and not isinstance(self.body, dict | str | None):
            raise CheckError("the `body` of a form is a mapping of names to values")
        if self.timeout == 0:
            raise CheckError("timeout: it should be more than 0")
