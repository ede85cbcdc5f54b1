"""Steps that make an HTTP call for each row."""

import re
from typing import Any
from urllib.parse import unquote

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle import result_fields
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Value
from rowmill.importers.kettle.file_names import encoding_of
from rowmill.importers.kettle.result_fields import text_in
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import file_lists
from rowmill.importers.translated import Untranslatable
from rowmill.model.options import escape_braces

PATIENT = {"retries": 0, "timeout": "1h"}
"""Kettle repeats no call, and by default waits for ever."""

_MEDIA_TYPES = {
    "TEXT PLAIN": "text/plain",
    "XML": "application/xml",
    "JSON": "application/json",
    "OCTET STREAM": "application/octet-stream",
    "XHTML": "application/xhtml+xml",
    "FORM URLENCODED": "application/x-www-form-urlencoded",
    "ATOM XML": "application/atom+xml",
    "SVG XML": "application/svg+xml",
    "TEXT XML": "text/xml",
}
_METHODS = {name: name for name in ("GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS", "PATCH")}
_SET_BY_THE_CLIENT = ("content-length", "transfer-encoding", "accept-encoding")
_LOGIN = re.compile(r"(?<=://)([^/?#:@]*):?([^/?#]*)@")
_ORIGIN = re.compile(r"(https?://([^/?#\0]+))([/?#].*)?", re.DOTALL)


@translates("Rest", row_by_row=True)
def rest_client(step: Draft) -> None:
    """`call_http`. A proxy, a trust store, matrix parameters and a method from a field are gaps."""
    settings = step.settings
    method = settings.choice("method", _METHODS, "GET")
    sends = ["POST", "PUT", "PATCH", *(["DELETE"] if step.file.is_hop else [])]
    queries = [*sends, "DELETE", *(["GET"] if step.file.is_hop else [])]
    options: dict[str, Any] = {
        "method": method,
        "headers_from": _headers(step, settings.each("headers/header"), "name", "field"),
        "accept": [304, "400-599"] if method in ("GET", "HEAD") else "300-599",
    }
    if method in queries:
        options["params_from"] = _values(step, settings.each("parameters/*"), "name", "field")
    else:
        settings.ignore("parameters", "matrixParameters")
    if method in sends:
        media_type = settings.choice("applicationType", _MEDIA_TYPES, "TEXT PLAIN")
        options |= {"headers": {"Content-Type": media_type}, **_body(step, "bodyField")}
    if settings.number("retryTimes") < 1:
        settings.ignore("retryDelayMs", "retryStatusCodes", "retryMethods")
    settings.ignore("applicationType", "bodyField", "methodFieldName", "trustStorePassword")
    settings.ignore("preemptive", "non_preemptive_basic_auth", "maxPagesLoops", "streamingFormat")
    _call(step, options, "Rest001")


@translates("HTTP", "Http", row_by_row=True)
def http_client(step: Draft) -> None:
    """`call_http`. A proxy is a gap."""
    settings = step.settings
    options = {
        "params_from": _values(step, settings.each("lookup/arg"), "parameter", "name"),
        "headers_from": _headers(step, settings.each("lookup/header"), "parameter", "name"),
        "encoding": _encoding(step),
        "accept": [304, 400, "402-599"],
    }
    _call(step, options, "HTTP001")


@translates("HTTPPOST", "HttpPost", row_by_row=True)
def http_post(step: Draft) -> None:
    """`call_http`. A proxy is a gap."""
    settings, encoding = step.settings, step.option("encoding")
    arguments = settings.each("lookup/arg")
    headers = [each for each in arguments if each.flag("header")]
    form = _values(step, [each for each in arguments if each not in headers], "parameter", "name")
    body = _body(step, "requestEntity") or {"body_from": form or None, "body_format": "form"}
    if form and "body_format" in body and _encoding(step) != "utf-8":
        raise Untranslatable("it sends a form in another encoding than UTF-8")
    working = (
        [_posted_file(step)] if settings.flag("postafile") and "body_format" not in body else []
    )
    body = {"body_from": working[0]} if working else body
    options = {
        "method": "POST",
        "params_from": _values(step, settings.each("lookup/query"), "parameter", "name"),
        "headers": {"Content-Type": f"text/xml; charset={encoding}" if encoding else "text/xml"},
        "headers_from": _headers(step, headers, "parameter", "name"),
        **body,
        "encoding": _encoding(step),
        "accept": ["300-400", "402-599"],
    }
    _call(step, options, "HTTPPOST001")
    step.drop(working)


def _posted_file(step: Draft) -> str:
    """The working field with the bytes of each row's file."""
    column = step.fields.unused("file_content")
    names = file_lists.NamesFrom(step.settings.text("requestEntity"), keep=True)
    options, fields = {"column": column, "binary": True}, Fields({column: Style(Kind.BINARY)})
    file_lists.read_files(step, "read_content", options, fields, names)
    return column


def _values(step: Draft, pairs: list[Settings], name: str, field: str) -> dict[str, str] | None:
    """A null is sent as nothing, under its name."""
    values: dict[str, list[str]] = {}
    for each in pairs:
        value = f"coalesce({text_in(step, each.text(field))}, '')"
        values.setdefault(step.file.variables.option(each.text(name)), []).append(value)
    return {n: f"[{', '.join(v)}]" if v[1:] else v[0] for n, v in values.items()} or None


def _headers(step: Draft, pairs: list[Settings], name: str, field: str) -> dict[str, str] | None:
    headers: dict[str, str] = {}
    for each in pairs:
        header, value = step.file.variables.option(each.text(name)), text_in(step, each.text(field))
        if header in headers:
            headers[header] = f"concat_ws(', ', {headers[header]}, {value})"
        elif header.lower() not in _SET_BY_THE_CLIENT:
            headers[header] = value.sql
    return headers or None


def _body(step: Draft, tag: str) -> dict[str, Any]:
    name = step.settings.text(tag)
    return {"body_from": f"coalesce({text_in(step, name)}, '')"} if name else {}


def _encoding(step: Draft) -> str:
    return encoding_of(step.file, step.settings.text("encoding"))


def _call(step: Draft, options: dict[str, Any], error_code: str) -> None:
    body = Style(Kind.BINARY) if step.settings.flag("result/binary") else TEXT
    results = {
        "into": ("result/name", body),
        "status_into": ("result/code", INTEGER),
        "milliseconds_into": ("result/response_time", INTEGER),
        "headers_into": ("result/response_header", TEXT),
    }
    names, fields = result_fields.named(step, results)
    into = names.get("into") or fields.unused("unwanted_response")
    added = {
        "into": into,
        **names,
        "binary": body is not TEXT,
        "headers_as_sent": "headers_into" in names,
        "reject_response": not step.has_error_hop,
    }
    options = {**_address(step), **options, **added, **_limits(step)}
    step.add("call_http", options, fields.plus({into: body}), error_code=error_code)
    if "into" in names:
        step.derive({into: step.or_null(step.fields[into])})
    else:
        step.drop([into])
    if headers := names.get("headers_into"):
        step.derive({headers: Value(f"{step.fields[headers]}::text", TEXT)})


def _address(step: Draft) -> dict[str, Any]:
    """A host that the file spells out becomes a connection, which is named after it."""
    settings, file = step.settings, step.file
    url, user, stored = settings.text("url").strip(), "", settings.text("httpPassword")
    settings.ignore("urlField", "proxyPort")
    if login := _LOGIN.search(url):
        url, user, stored = _LOGIN.sub("", url, count=1), unquote(login[1]), login[2] or stored
    user = file.variables.option(settings.text("httpLogin", user))
    url = "" if settings.flag("urlInField") else file.variables.option(url)
    origin = _ORIGIN.fullmatch(url)
    label = " ".join(["http", user.replace("\0", ""), origin[2] if origin else step.name])
    auth = {"user": user, "password": file.password(label, stored)} if user else {}
    if origin:
        connection = file.library.connect(origin[2], {"url": origin[1], **auth})
        return {"url": escape_braces(origin[3] or ""), "connection": connection}
    auth = {name: value for name, value in auth.items() if value}
    if not settings.flag("urlInField"):
        return {"url": escape_braces(url), "auth": auth or None}
    link = text_in(step, settings.text("urlField")).sql
    return {"url_from": link, "auth": {**auth, "any_host": True} if auth else None}


def _limits(step: Draft) -> dict[str, Any]:
    """A time-out from a variable gives way to the longest."""
    step.settings.ignore("closeIdleConnectionsTime")
    texts = map(step.settings.text, ("connectionTimeout", "socketTimeout|readTimeout"))
    connecting, reading = (int(text) if text.strip().isdecimal() else 0 for text in texts)
    seconds = (connecting + reading) / 1000
    return PATIENT | ({"timeout": f"{seconds:g}s"} if reading > 0 else {})
