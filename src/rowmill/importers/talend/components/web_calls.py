"""The components that make an HTTP call, once or for each row."""

import re
from collections.abc import Iterable
from typing import Any

from rowmill.files.entries import marker
from rowmill.importers.java import arithmetic, conversions
from rowmill.importers.java.values import BOOLEAN, INT, STRING, Kind, Value, constant
from rowmill.importers.marks import SECRET, environment_name
from rowmill.importers.talend.draft import Draft, Stream, component
from rowmill.importers.talend.file_settings import file_name
from rowmill.importers.talend.reading import memo
from rowmill.importers.translated import Untranslatable
from rowmill.model import templates
from rowmill.model.options import escape_braces

Options = dict[str, Any]
_TEXT, _STATUS = Value('"response text"', STRING, never_null=True), Value('"response status"', INT)
_INTO = {"into": "response text", "status_into": "response status", "reject_response": False}
_ALL_BUT_REDIRECTS = [304, "400-599"]
_METHODS = {each: each for each in ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")}
_SET_BY_THE_CLIENT = ("content-length", "transfer-encoding", "accept-encoding", "host")
_FORM = "application/x-www-form-urlencoded"


@component("tRESTClient", carries=True)
def rest_client(node: Draft) -> None:
    """`call_http`. A proxy, multipart, a Document sent as JSON and most logins are gaps."""
    settings, method = node.settings, node.settings.choice("METHOD", _METHODS, "GET")
    settings.ignore("LOG_MESSAGES", "UNWRAP_JSON_REQUEST", "CONVERT_TYPES_TO_STRINGS")
    settings.ignore("DISABLE_CHUNKED_ENCODING", "CHECK_SERVER_IDENTITY", "REDIRECT_NON_SAME_HOST")
    settings.ignore("ENABLE_WEBCLIENT_OPERATION_REPORTING", "SERVICE_ACTIVITY_MONITOR")
    sent, wanted = (settings.text(f"{n}_TYPE", "application/xml") for n in ("CONTENT", "ACCEPT"))
    has_body = method not in ("GET", "DELETE")
    if wanted.startswith("multipart") or (has_body and sent.startswith("multipart")):
        raise Untranslatable("a multipart body is not supported")
    _start(node)
    own = {"Content-Type": sent, "Accept": wanted} if has_body else {"Accept": wanted}
    headers = [(name, constant(value, STRING)) for name, value in own.items()]
    login, bearer = _login(node)
    options = _address(_joined(_value(node, "URL"), _value(node, "PATH")), login)
    options |= _headers([*headers, *_pairs(node, "HEADERS", "NAME", "VALUE"), *bearer])
    query = _pairs(node, "QUERY", "NAME", "VALUE")
    if has_body and sent == _FORM:
        options |= _split("body", query) | {"body_format": "form"}
    else:
        options |= _split("params", query) | (_request(node, sent) if has_body else {})
    faults, follows = node.outputs("FAULT"), settings.flag("FOLLOW_REDIRECTS")
    accepted = (_ALL_BUT_REDIRECTS if follows else "300-599") if faults else None
    limit = _seconds(node, "CONNECTION_TIMEOUT", "RECEIVE_TIMEOUT")
    called = _call(node, options | {"method": method, "accept": accepted, "timeout": limit})
    if faults:
        node.add("filter", {"condition": f"{_STATUS} >= 300"})
        message = f"if(trim({_TEXT}) = '', 'HTTP ' || {_STATUS}, {_TEXT})"
        _give(node, "FAULT", {"errorCode": _STATUS, "errorMessage": Value(message, STRING)})
        node.stream = node.branch(called, "filter", {"condition": f"{_STATUS} < 300"})
    _respond(node, is_text=wanted == "*/*")


def _respond(node: Draft, *, is_text: bool) -> None:
    wraps = node.settings.flag("WRAP_JSON_RESPONSE", default=True)
    converts = node.settings.flag("CONVERT_RESPONSE_TO_DOM", default=True) and not is_text
    values = {"statusCode": _STATUS, "string": _TEXT}
    if converts and node.outputs("RESPONSE"):
        document = f"talend_response({_TEXT}, {str(wraps).lower()})"
        node.derive({"response body": Value(document, STRING)})
        _forgive(node)
        values |= {"body": Value('"response body"', STRING), "string": constant("", STRING)}
    _give(node, "RESPONSE", values)


def _request(node: Draft, media_type: str) -> Options:
    given = node.rows["input_row"] if node.has_input else {}
    document, text = (
        given[name].sql if name in given and given[name].kind is kind else None
        for name, kind in (("body", Kind.DOCUMENT), ("string", Kind.STRING))
    )
    if document and "json" in media_type:
        if node.input.source.type in ("tXMLMap", "tWriteXMLField"):
            raise Untranslatable("sending a Document as JSON is not supported")
        document = f"if({document} is null, null, error('a Document cannot be sent as JSON'))"
    parts = list(filter(None, [document, text]))
    return {"body_from": f"coalesce({', '.join(parts)}, '')"} if parts else {}


def _login(node: Draft) -> tuple[Options | None, list[tuple[str, Value]]]:
    """The option `auth`, or else a header."""
    if not node.settings.flag("NEED_AUTH"):
        return None, []
    if node.settings.choice("AUTH_TYPE", {"BASIC": True, "OAUTH2_BEARER": False}, "BASIC"):
        return _basic(node, "AUTH_USERNAME", "AUTH_PASSWORD"), []
    stored = node.settings.text("AUTH_BEARER_TOKEN")
    is_stored = stored.startswith("enc:") or not re.search(r'[."]', stored)
    if is_stored or (token := _value(node, "AUTH_BEARER_TOKEN")).is_constant:
        return {"token": _secret(node, "token")}, []
    return None, [("Authorization", arithmetic.concatenated([constant("Bearer ", STRING), token]))]


@component("tREST")
def rest(node: Draft) -> None:
    """`call_http`"""
    if node.has_input:
        raise Untranslatable("rows that lead to it are not supported")
    method = node.settings.choice("METHOD", _METHODS, "GET")
    _start(node)
    options = _address(_value(node, "URL")) | _headers(_pairs(node, "HEADERS", "NAME", "VALUE"))
    if method in ("POST", "PUT", "PATCH"):
        body = node.java(re.sub(r"[\r\n]", " ", node.settings.text("BODY", '""')))
        is_known = body.template is not None
        options |= {"body": body.template} if is_known else {"body_from": body.sql}
    accepted = _ALL_BUT_REDIRECTS if method == "GET" else "300-599"
    _call(node, options | {"method": method, "accept": accepted}, dies=True)
    values = {
        "Body": Value(f"if({_STATUS} = 204, null, {_TEXT})", STRING),
        "ERROR_CODE": Value(f"if({_STATUS} >= 300 or {_STATUS} = 204, {_STATUS}, null)", INT),
    }
    _give(node, "FLOW", values)


@component("tHttpRequest", carries=True)
def http_request(node: Draft) -> None:
    """`call_http`, with `read_content` and `write_content` for its files."""
    settings, method = node.settings, node.settings.choice("METHOD_CHOSED", _METHODS, "POST")
    settings.ignore("CREATE_DIRS")
    _start(node)
    login = _basic(node, "USR", "PWD") if settings.flag("NEED_AUTHENTICATION") else None
    headers = _pairs(node, "HEADERS", "HEADER_NAME", "HEADER_VALUE")
    options = _address(_value(node, "URI"), login)
    if method == "POST" and settings.text("POST_PARAMS_FROM_FILE").strip('" '):
        node.derive({"request file": _value(node, "POST_PARAMS_FROM_FILE")})
        paths = {"stream": node.stream.ref, "column": "request file", "keep_columns": True}
        carried, reading = node.stream.carried, {"column": "request body", "binary": True}
        node.stream = Stream(node.add("read_content", {"path": paths, **reading}).ref, carried)
        options["body_from"] = "request body"
        headers.insert(0, ("Content-Type", constant(_FORM, STRING)))
    if settings.flag("TIMEOUT_SETTING"):
        options["timeout"] = _seconds(node, "CONNECT_TIMEOUT", "READ_TIMEOUT")
    saves, dies = settings.flag("OUT_TO_FILE"), settings.flag("DIE_ON_ERROR")
    options |= {"method": method, "accept": None if dies else _ALL_BUT_REDIRECTS, "binary": saves}
    _call(node, options | _headers(headers))
    if dies:
        failing = {"message": "the status is not 200", "condition": f"{_STATUS} <> 200"}
        node.branch(node.stream, "abort", failing)
    if saves:
        _save(node, file_name(node, "OUT_FILE_NAME"), f"{_STATUS} = 200")
    for suffix, value in {"RESPONSE_CODE": _STATUS, "CONNECTED": constant(True, BOOLEAN)}.items():
        if node.wants(suffix):
            node.put(node.key(suffix), value, each_row=True)
    text = f"decode({_TEXT}, 'replace')" if saves else _TEXT
    content = Value(f"if({_STATUS} = 200, {text}, '')", STRING)
    given = node.rows["input_row"] if node.has_input else {}
    _give(node, "FLOW", {**given, "ResponseContent": content})


@component("tFileFetch")
def file_fetch(node: Draft) -> None:
    """`call_http` and `write_content`. Other protocols, uploads and cookies are gaps."""
    settings = node.settings
    settings.choice("PROTO", dict.fromkeys(("http", "https")), "http")
    settings.ignore("MAKEDIRS", "REDIRECT", "REDIRECT_302_AS_303")
    if node.has_input or settings.table("COMMON_PARAMS" if settings.flag("POST") else ""):
        raise Untranslatable("rows that lead to it, and posted parameters, are not supported")
    _start(node)
    address, name = _value(node, "URI"), _value(node, "FILENAME")
    login = _basic(node, "AUTH_USERNAME", "AUTH_PASSWORD") if settings.flag("NEED_AUTH") else None
    headers = _pairs(node, "HEADERS", "HEADER_NAME", "HEADER_VALUE") * settings.flag("ADD_HEADER")
    options = {"method": "POST" if settings.flag("POST") else "GET", "binary": True}
    _call(node, _address(address, login) | _headers(headers) | options)
    if name.constant == "":
        name = Value(f"regexp_extract({address.sql}, '[^/]*$')", STRING)
    _save(node, f"{file_name(node, 'DIRECTORY')}/{node.as_option(name, 'name')}", "true")


def _save(node: Draft, path: str, condition: str) -> None:
    """The last response replaces those before it, and with none the file stays as it is."""
    last = node.branch(node.stream, "filter", {"condition": condition})
    last = node.branch(last, "limit", {"count": 1, "last": True}) if node.has_input else last
    node.branch(last, "write_content", {"path": path, "column": _INTO["into"], "skip_empty": True})


def _start(node: Draft) -> None:
    if not node.has_input:
        node.add("generate", {"count": 1, "into": "call number"})


def _value(node: Draft, setting: str) -> Value:
    code = memo(node.settings.text(setting).strip() or '""')
    return node.java(code, rows=node.rows if node.has_input else None)


def _joined(base: Value, path: Value) -> Value:
    if path.constant == "":
        return base
    if base.is_constant and path.is_constant:
        address, mark, query = str(base.constant).partition("?")
        rest = str(path.constant).lstrip("/")
        return constant(f"{address.rstrip('/')}/{rest}{mark}{query}", STRING)
    start = constant(base.constant.rstrip("/"), STRING) if base.is_constant else None
    rest = f"nullif(ltrim({conversions.to_string(path).sql}, '/'), '')"
    first = start.sql if start else f"rtrim({base.sql}, '/')"
    return Value(f"concat_ws('/', {first}, {rest})", STRING)


def _address(url: Value, login: Options | None = None) -> Options:
    if url.constant == "":
        raise Untranslatable("it has no URL")
    if url.template is not None:
        return {"url": escape_braces(url.template), "auth": login}
    return {"url_from": url.sql, "auth": {**(login or {}), "any_host": True}}


def _basic(node: Draft, user: str, password: str) -> Options:
    given = {"user": node.option(user), "password": node.password(password, _label(node))}
    return {name: value for name, value in given.items() if value}


def _label(node: Draft) -> str:
    return f"{node.job.name} {node.name}"


def _secret(node: Draft, name: str) -> str:
    return marker(templates.ENVIRONMENT + environment_name(f"{_label(node)} {name}"))


def _pairs(node: Draft, table: str, key: str, cell: str) -> list[tuple[str, Value]]:
    """A credential that the job spells out is left behind, for the environment to give."""
    pairs, rows = [], node.rows if node.has_input else None
    for each in node.settings.table(table):
        name = node.as_option(node.java(each.get(key, ""), STRING), key)
        value = conversions.to_string(node.java(each.get(cell) or '""', rows=rows))
        is_secret = SECRET.search(name.replace("-", "_")) or name.lower() == "authorization"
        if is_secret and value.is_constant and value.constant:
            value = Value("", STRING, template=_secret(node, name))
        pairs.append((name, value))
    return pairs


def _split(option: str, pairs: Iterable[tuple[str, Value]]) -> Options:
    """Those that are the same for all rows, and the others. A name may come several times."""
    by_name: dict[str, list[Value]] = {}
    for name, value in pairs:
        by_name.setdefault(name, []).append(value)
    fixed: Options = {}
    varying: dict[str, str] = {}
    for name, values in by_name.items():
        if all(each.template is not None for each in values):
            fixed[name] = [e.template for e in values] if values[1:] else values[0].template
        else:
            listed = ", ".join(each.sql for each in values)
            varying[name] = f"[{listed}]" if values[1:] else listed
    return {option: fixed or None, f"{option}_from": varying or None}


def _headers(pairs: Iterable[tuple[str, Value]]) -> Options:
    """The last of a name counts."""
    last = {name.lower(): (name, value) for name, value in pairs}
    return _split("headers", (v for name, v in last.items() if name not in _SET_BY_THE_CLIENT))


def _seconds(node: Draft, *settings: str) -> str | None:
    parts = [node.settings.text(each).strip('" ') for each in settings]
    is_limited = all(each.isdecimal() and int(each) for each in parts)
    return f"{sum(map(int, parts))}s" if is_limited else None


def _call(node: Draft, options: Options, *, dies: bool = False) -> Stream:
    """Talend repeats no call, and unless it is told otherwise waits for ever."""
    patient = {"retries": 0, "timeout": options.get("timeout") or "1h"}
    node.add("call_http", options | _INTO | patient)
    node.entries[-1].name = node.name
    if not dies:
        _forgive(node)
    return node.stream


def _forgive(node: Draft) -> None:
    if not node.settings.flag("DIE_ON_ERROR"):
        node.drop_rejects()


def _give(node: Draft, connector: str, values: dict[str, Value]) -> None:
    if links := node.outputs(connector):
        node.project({e.name: values.get(e.name, e.type.default) for e in links[0].columns})
        node.route(connector, node.stream)
