"""The entry that sends a mail."""

from html import escape
from typing import Any

from rowmill.importers.kettle.entries.draft import EntryDraft, translates
from rowmill.importers.kettle.entries.paths import FileWork
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable

_RECIPIENTS = {"to": "destination", "cc": "destinationCc", "bcc": "destinationBCc"}
_LOGS_IN = {"Y": True, "Basic": True, "N": False, "No Auth": False}
_WITHOUT_EFFECT = (
    *("encoding", "use_Priority", "priority", "importance", "sensitivity", "zip_files", "zip_name"),
    *("filetypes", "trusted_hosts", "checkServerIdentity", "use_grantType", "grant_type"),
)


@translates("MAIL")
def mail(entry: EntryDraft) -> None:
    """`mail`. Attached result files or logs, embedded images and OAuth are gaps."""
    settings, work = entry.settings, FileWork(entry)
    if settings.flag("include_files") and settings.has("filetypes/*"):
        raise Untranslatable("it attaches result files")
    settings.ignore(*_WITHOUT_EFFECT)
    name, address = entry.option("replytoname").strip(), entry.option("replyto").strip()
    options = {
        "connection": _server(entry),
        **{option: _addresses(work, option, tag) for option, tag in _RECIPIENTS.items()},
        "sender": f'"{name.replace(chr(34), "")}" <{address}>' if name and address else address,
        "reply_to": _addresses(work, "reply_to", "replyToAddresses"),
        "subject": entry.option("subject"),
        "html" if settings.flag("use_HTML") else "body": _body(work),
    }
    entry.add("mail", options, **work.beside)


def _server(entry: EntryDraft) -> Any:
    settings = entry.settings
    host, port = entry.option("server").strip(), entry.option("port").strip()
    if not host:
        raise Untranslatable("it names no server")
    security = settings.text("secureconnectiontype", "SSL") * settings.flag("use_secure_auth")
    starts_tls = security.upper().startswith("TLS")
    user, stored = entry.option("auth_user"), settings.text("auth_password")
    definition: dict[str, Any] = {
        "url": f"smtp{'s' * bool(security and not starts_tls)}://{host}{port and ':'}{port}",
        "options": {"starttls": True} if starts_tls else None,
    }
    if settings.choice("use_auth", _LOGS_IN, "N"):
        label = "smtp" if has_variables(given := settings.text("auth_user")) else f"smtp {given}"
        definition |= {"user": user, "password": entry.file.password(label, stored)}
    return entry.file.library.connect("smtp", definition)


def _addresses(work: FileWork, option: str, tag: str) -> str | None:
    """Kettle has spaces between them."""
    if not has_variables(text := work.entry.settings.text(tag)):
        return ", ".join(text.replace(",", " ").replace(";", " ").split()) or None
    return work.own(option, f"replace({work.entry.file.variables.sql(text)}, ' ', ',')")


def _body(work: FileWork) -> str:
    entry, settings = work.entry, work.entry.settings
    is_html, is_whole = settings.flag("use_HTML"), not settings.flag("only_comment")
    facts = {
        "Job": escape(entry.file.name) if is_html else entry.file.name,
        "Entry": escape(entry.name) if is_html else entry.name,
        "Error": _error(work, is_html=is_html) if entry.may_follow_error and is_whole else "",
        "Contact": entry.option("contact_person"),
        "Telephone": entry.option("contact_phone"),
    }
    facts = facts if is_whole else {}
    facts["Date"] = work.now("date", "yyyy/MM/dd HH:mm:ss.SSS" * settings.flag("include_date"))
    lines = [f"{label}: {value}" for label, value in facts.items() if value]
    end = "<br>\n" if is_html else "\n"
    comment = entry.option("comment").replace("\r\n", "\n")
    comment = comment.replace("\n", end) if is_whole else comment
    return (2 * end).join(filter(None, [comment, end.join(lines)]))


def _error(work: FileWork, *, is_html: bool) -> str:
    text = "coalesce($error, 'none')"
    safe = f"replace(replace({text}, '&', '&amp;'), '<', '&lt;')"
    return work.own("error", safe if is_html else text)
