"""What a step's options and its connection come to: an address, a login, and limits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote, urlsplit

from rowmill.connectors.http import messages
from rowmill.connectors.http.messages import CONTENT_TYPES, Call, Failure, Origin, origin_of
from rowmill.connectors.http.settings import Auth, HttpStep, gap_of, statuses
from rowmill.model import options, values
from rowmill.model.configured import option_model
from rowmill.model.connections import HIDDEN_PASSWORD
from rowmill.model.context import RunContext
from rowmill.model.errors import Absent, CheckError, Unknown, unknown
from rowmill.model.options import COLUMN_PLACEHOLDER, unescape_braces
from rowmill.model.query import StepContext

_LIMITS = {"timeout": 30, "retries": 3, "retry_wait": 1, "max_wait": 300, "max_size": 10**8}
_OF_A_CONNECTION = ("params", "headers", "auth", "ca_file", "rate", *_LIMITS)
_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE", "QUERY", "TRACE")
_CREDENTIAL = re.compile(
    r"(?i)authorization|cookie|password|secret|api.?key|(access|auth|api|private).?token|^token$"
)
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_SHOWN_BODY, _KEPT_BODY = 300, 65_536


@dataclass(frozen=True)
class Limits:
    timeout: float
    retries: int
    retry_wait: float
    max_wait: float
    max_size: int


class Endpoint:
    def __init__(self, step: HttpStep, context: StepContext) -> None:
        self.run, self.name = context.run, context.owner.name
        self.connection = self.run.connection(step.connection) if step.connection else None
        shared = self._shared_options()
        own = {name: getattr(step, name) for name in _OF_A_CONNECTION}
        chosen: dict[str, Any] = _LIMITS | shared
        chosen |= {name: each for name, each in own.items() if each is not None}
        self.limits = Limits(**{name: chosen[name] for name in _LIMITS})
        self.gap = gap_of(chosen["rate"]) if chosen.get("rate") else 0.0
        self.ca_file = _existing(chosen.get("ca_file"))
        self.accept = statuses(step.accept)
        self.idempotent = step.method in _IDEMPOTENT if step.idempotent is None else step.idempotent

        url = self._joined(_with_parameters(step.url, context.bindings.params))
        self.auth = self._login(chosen.get("auth") or Auth(), url)
        self.template = _LOGIN.sub("", url, count=1).partition("#")[0]
        """The address, with any `{column}` still in it."""
        self.home: Origin | None = origin_of(self.template)
        """The only origin that gets credentials and headers."""
        self.params = shared.get("params", {}) | step.params
        given = [*shared.get("headers", {}).items(), *step.headers.items()]
        self.headers = [_header(name, value) for name, value in given if value is not None]
        self._hide_credentials()
        self.run.paths[self.name] = self.shown(self.template)

    def _shared_options(self) -> dict[str, Any]:
        given = self.connection.options if self.connection else {}
        for name in given:
            if name not in _OF_A_CONNECTION:
                raise CheckError(f"its connection has {unknown('option', name, _OF_A_CONNECTION)}")
        try:
            valid = dict(options.validate(option_model(HttpStep), given))
        except CheckError as error:
            raise CheckError(f"in the options of its connection, {error.cause}") from None
        if valid["ca_file"]:
            valid["ca_file"] = self.run.project.folder / Path(valid["ca_file"]).expanduser()
        return {name: valid[name] for name in given if valid[name] is not None}

    def _joined(self, url: str) -> str:
        base = self.connection.url if self.connection else ""
        if base and not re.match(r"\w+://", url):
            (root, _, common), (path, _, query) = base.partition("?"), url.partition("?")
            path = f"{root.rstrip('/')}/{path.lstrip('/')}" if path else root
            url = "?".join(filter(None, [path, "&".join(filter(None, [common, query]))]))
        if re.match(r"(\w*://)?[^/?]*\{", _LOGIN.sub("", url, count=1)):
            raise CheckError("a column cannot be part of the host; `url_from` takes whole URLs")
        if url and not origin_of(url):
            raise CheckError(f"{self.shown(url)!r} is no URL that starts with http:// or https://")
        if base and origin_of(url) != origin_of(base):
            raise CheckError(f"{self.shown(url)} is not on the host of its connection")
        return url

    def _login(self, auth: Auth, url: str) -> Auth:
        if auth.token_url and not origin_of(auth.token_url):
            raise CheckError("auth.token_url: it should start with http:// or https://")
        if auth.token is not None:
            return auth.model_copy(update={"token": _header("Authorization", auth.token)[1]})
        user, password = auth.user, auth.password
        if connection := self.connection:
            user = user or connection.user
            if connection.password and not password:
                password = connection.password.get_secret_value()
        for parts in (
            urlsplit(unescape_braces(url)),
            urlsplit(connection.url if connection else ""),
        ):
            user = user or unquote(parts.username or "")
            password = password or unquote(parts.password or "")
        if auth.token_url and not (user and password):
            raise CheckError("OAuth2 needs the client's id and secret, as `user` and `password`")
        return auth.model_copy(update={"user": user or None, "password": password or None})

    def _hide_credentials(self) -> None:
        named = [*self.headers, *self.params.items()]
        given = [str(value) for name, value in named if _CREDENTIAL.search(name) and value]
        # A user with no password is an API key.
        hide(self.run, self.auth.token, self.auth.password or self.auth.user, *given)
        for secret, shown in list(self.run.secrets.items()):
            # A server may quote a secret as it was encoded, or without its `Bearer`.
            bare = re.sub(r"(?i)^(basic|bearer|token) +", "", secret)
            for form in (bare, quote(secret, safe=""), quote_plus(secret)):
                self.run.secrets.setdefault(form, shown)

    @property
    def has_credentials(self) -> bool:
        given = [value for _, value in (*self.headers, *self.params.items())]
        logs_in = self.auth.token or self.auth.user or self.auth.password
        return bool(logs_in or any(self.run.masked(str(each)) != str(each) for each in given))

    def call(self, method: str, url: str, body: bytes | None, body_format: str) -> Call:
        content = {} if body is None else {"Content-Type": CONTENT_TYPES[body_format]}
        call = Call(method, messages.with_params(url, self.params), content, body)
        return call.with_headers(self.headers)

    def shown(self, url: str) -> str:
        """An address without its login and its query, either of which may be secret."""
        bare = url.partition("?")[0]
        whole = (mask for secret, mask in self.run.secrets.copy().items() if _is_of(bare, secret))
        return next(whole, None) or self.run.masked(_LOGIN.sub("", bare, count=1))

    def body_of(self, failure: Failure) -> str | None:
        reply = failure.reply
        return self.run.masked(_cut(reply.text("replace"), _KEPT_BODY)) if reply else None

    def explain(self, failure: Failure) -> str:
        body = _cut(" ".join((self.body_of(failure) or "").split()), _SHOWN_BODY)
        cause = self.run.masked(failure.cause) + failure.note + (f": {body}" if body else "")
        return f"{failure.call.method} {self.shown(failure.call.url)}: {cause}"


def hide(run: RunContext, *secrets: str | None) -> None:
    for secret in filter(None, secrets):
        run.secrets.setdefault(secret, HIDDEN_PASSWORD)


def constant_body(step: HttpStep) -> tuple[bytes | None, str]:
    """The option `body` as it is sent, and its format."""
    match step.body:
        case None:
            return None, "json"
        case bytes():
            return step.body, step.body_format or "binary"
        case str():
            return step.body.encode(), step.body_format or "text"
        case _ if step.body_format == "form":
            return messages.encoded(step.body).encode(), "form"
    return values.json_of(step.body).encode(), step.body_format or "json"


def check_header_name(name: str) -> None:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise CheckError(f"{name!r} cannot be the name of a header")
    if name.lower() in ("content-length", "transfer-encoding", "accept-encoding"):
        raise CheckError(f"rowmill sets the header {name} itself; leave it out")


def _header(name: str, value: Any) -> tuple[str, str]:
    check_header_name(name)
    text = messages.text_of(value)
    if re.search(messages.CONTROL, text):
        raise CheckError(f"the header {name} holds a line break or another control character")
    return name, text


def _with_parameters(url: str, params: Mapping[str, Any]) -> str:
    def filled(found: re.Match[str]) -> str:
        if not (found[1] or "").startswith("$"):
            return found[0]
        if (name := found[1][1:]) not in params:
            raise Unknown(unknown("parameter", name, params))
        text = messages.text_of(params[name])
        if text in ("", ".", "..") and "?" not in url[: found.start()]:
            raise CheckError(f"the parameter {name} is {text!r}, which cannot be in a URL's path")
        return quote(text, safe="")

    return COLUMN_PLACEHOLDER.sub(filled, url)


def _existing(path: Path | str | None) -> Path | None:
    if path and not Path(path).expanduser().is_file():
        raise Absent(f"ca_file: no file {str(path)!r}")
    return Path(path).expanduser() if path else None


def _is_of(bare: str, secret: str) -> bool:
    """Whether a secret is this address with a query or a login, as a web hook's may be."""
    return "://" in secret and _LOGIN.sub("", secret, count=1).partition("?")[0] == bare


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "..."
