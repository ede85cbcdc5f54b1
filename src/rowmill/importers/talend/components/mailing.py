"""The component that sends a mail."""

import re
from typing import Any

from rowmill.importers.java import conversions
from rowmill.importers.java.values import STRING, Value
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.reading import memo
from rowmill.importers.talend.variables import ERROR_MESSAGE
from rowmill.importers.translated import Untranslatable

_LOGS_IN = {"NO_AUTH": False, "BASIC": True}


@component("tSendMail", is_task=True)
def send_mail(node: Draft) -> None:
    """`mail`. Headers of its own and OAuth are gaps."""
    settings = node.settings
    settings.ignore("SET_LOCALHOST", "USE_TWO_LINE_TOKEN", "CHECK_SERVER_IDENTITY")
    if settings.table("HEADERS"):
        raise Untranslatable("headers of its own are not supported")
    sender, dies = _text(node, "FROM"), settings.flag("DIE_ON_ERROR", default=True)
    if settings.flag("NEED_PERSONAL_NAME") and (name := _text(node, "PERSONAL_NAME")):
        sender = f'"{name.replace(chr(34), "")}" <{sender}>'
    files = [node.java(each.get("FILE", ""), STRING) for each in settings.table("ATTACHMENTS")]
    options = {
        "connection": _server(node),
        **{each.lower(): _text(node, each) or None for each in ("TO", "CC", "BCC", "SUBJECT")},
        "sender": sender,
        "html" if settings.text("TEXT_SUBTYPE") == "html" else "body": _text(node, "MESSAGE"),
        "attach": [node.as_option(each, "file").replace("\\", "/") for each in files],
        "missing": "fail" if settings.flag("CHECK_ATTACHMENT", True) or not files else "ignore",
        "folders": any(not re.search(r"\.\w+'$", each.sql) for each in files),
        "must_succeed": dies,
        "error_into": None if dies else node.provide(ERROR_MESSAGE, STRING, never_null=False),
    }
    node.task("mail", options)


def _text(node: Draft, setting: str) -> str:
    """A null alone is nothing, and among other text is the word."""
    value = conversions.to_string(node.java(memo(node.settings.text(setting).strip() or '""')))
    if value.template is not None and "coalesce(" not in value.sql and not value.may_be_null:
        return value.template
    text = f"coalesce({value.sql}, '')" if value.may_be_null else value.sql
    return "" if value.constant is None else node.as_option(Value(text, STRING), setting)


def _server(node: Draft) -> Any:
    settings = node.settings
    if not (host := node.option("SMTP_HOST")):
        raise Untranslatable("it names no server")
    port, starts_tls = node.option("SMTP_PORT"), settings.flag("STARTTLS")
    is_secure = settings.flag("SSL") and not (starts_tls and port == "587")
    definition: dict[str, Any] = {
        "url": f"smtp{'s' * is_secure}://{host}{port and ':'}{port}",
        "options": {"starttls": True} if starts_tls and not is_secure else None,
    }
    usual = "BASIC" if settings.flag("NEED_AUTH") else "NO_AUTH"
    if settings.choice("AUTH_MODE", _LOGS_IN, usual):
        user = node.option("AUTH_USERNAME")
        label = "smtp" if "\0" in user else f"smtp {user}"
        definition |= {"user": user, "password": node.password("AUTH_PASSWORD", label)}
    return node.connect("smtp", definition)
