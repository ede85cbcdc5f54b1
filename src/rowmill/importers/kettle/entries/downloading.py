"""The entry that saves the response to an HTTP call."""

import re
from typing import Any
from urllib.parse import unquote

from rowmill.importers.kettle.entries.draft import EntryDraft, FlowStep, translates
from rowmill.importers.kettle.entries.paths import FileWork, path_of
from rowmill.importers.kettle.steps.web_calls import PATIENT
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable
from rowmill.model.options import escape_braces

_LOGIN = re.compile(r"(?<=://)([^/?#:@]*):?([^/?#]*)@")
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@translates("HTTP")
def http(entry: EntryDraft) -> None:
    """A flow with `call_http` and `write_content`, maybe for each result row. A proxy is a gap."""
    settings = entry.settings
    settings.ignore("addfilenameresult", "proxy_port", "non_proxy_hosts", "headers")
    work = FileWork(entry, per_row=settings.flag("run_every_row"))
    call = {**_address(work), **PATIENT, "binary": True, "max_size": "1GB"}
    source: FlowStep = ("generate", {"count": 1})
    headers = _headers(entry)
    if upload := _file(work, "upload", "uploadfilename", "upload_fieldname"):
        source = ("read_content", {"path": upload, "binary": True})
        call |= {"method": "POST", "body_from": "content"}
        has_type = "content-type" in map(str.lower, headers)
        headers = headers if has_type else _FORM | headers
    saving = {"path": _target(work), "column": "response", "append": settings.flag("file_appended")}
    call["headers"] = headers or None
    entry.flow(source, ("call_http", call), ("write_content", saving), **work.beside)


def _address(work: FileWork) -> dict[str, Any]:
    entry, settings = work.entry, work.entry.settings
    url, field = settings.text("url").strip(), settings.text("url_fieldname", "URL")
    user, stored = settings.text("username"), settings.text("password")
    if login := _LOGIN.search(url):
        url, user, stored = _LOGIN.sub("", url, count=1), unquote(login[1]), login[2]
    if work.per_row:
        url = work.own("url", work.entry.field_text(field))
    elif url.lower().startswith("http") or has_variables(url):
        url = escape_braces(entry.file.variables.option(url))
    else:
        raise Untranslatable("its address is not one of HTTP")
    auth = {"user": entry.file.variables.option(user)}
    if password := user and entry.file.password(f"http {entry.name}", stored):
        auth["password"] = password
    return {"url": url, "auth": auth if user else None}


def _headers(entry: EntryDraft) -> dict[str, str]:
    headers, option = {}, entry.file.variables.option
    for each in entry.settings.each("headers/header"):
        name, value = each.text("header_name"), each.text("header_value")
        label = re.sub(r"(?i)authorization|cookie", "secret", name).replace("-", "_")
        if entry.file.variables.is_stored_secret(label, value):
            headers[option(name)] = entry.file.password(f"{entry.name} {name}", value) or ""
        elif value:
            headers[option(name)] = option(value)
    return headers


def _file(work: FileWork, name: str, tag: str, field_tag: str) -> str | None:
    text, field = work.entry.settings.text(tag), work.entry.settings.text(field_tag)
    if work.per_row and field:
        return work.own(name, work.entry.field_text(field))
    return path_of(work.entry, text) if text.strip() else None


def _target(work: FileWork) -> str:
    entry = work.entry
    extension = entry.option("targetfilename_extension|targetfilename_extention")
    if not (path := _file(work, "target", "targetfilename", "dest_fieldname")):
        raise Untranslatable("it names no file for the response")
    if not entry.settings.flag("date_time_added"):
        return path
    return f"{path}{work.now('date', '_yyyyMMdd_HHmmss')}{extension and '.'}{extension}"
