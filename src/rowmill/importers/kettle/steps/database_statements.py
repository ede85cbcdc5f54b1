"""Steps that run statements of the user's."""

import re
from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.connections import Dialect
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import Fields
from rowmill.importers.kettle.tables import COUNT, Target, refuse_copies
from rowmill.importers.marks import parameter
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_OUTSIDE_TRANSACTIONS = r"(?im)(^|;)\s*(vacuum\b|rollback\s*(;|$)|[\w ]+ index concurrently\b)"
_COUNTS = {
    "update_field": "updated",
    "insert_field": "inserted",
    "delete_field": "deleted",
    "read_field": "read",
}


@translates("ExecSQL", "ExecSql", row_by_row=True)
def execute_script(step: Draft) -> None:
    """`execute_database`. `vacuum` and the like, which no transaction can hold, are a gap."""
    settings, target = step.settings, Target(step)
    fields = [each.text("name") for each in settings.each("arguments/argument")]
    binds, quotes = settings.flag("set_params"), settings.flag("quoteString")
    if re.search(_OUTSIDE_TRANSACTIONS, settings.text("sql")):
        raise Untranslatable("it has a statement that cannot be part of the flow's transaction")
    options: dict[str, Any] = {}
    if not settings.flag("execute_each_row"):
        refuse_copies(step)
        step.add("rows", {"data": [{}]}, Fields())
    elif binds or "?" not in settings.text("sql"):
        options["arguments"] = [target.argument(field) for field in fields] if binds else []
    else:
        options["statements_from"] = _filled(target, fields, quotes=quotes)
    if "statements_from" not in options:
        options = {"statements": target.sql("replace_variables"), **options}
    _execute(target, options, split=not settings.flag("single_statement"))
    if not settings.flag("execute_each_row") and _has_another_login(target):
        step.add("wait_for", {"commit": True})


def _has_another_login(target: Target) -> bool:
    """It would not see what the script has done, or would wait for the script's locks for ever."""
    file = target.step.file
    names = {str(name) for name in file.root.element.xpath("(step|transform)/connection/text()")}
    others = (Dialect.of(file, name) for name in names - {target.name})
    return any(map(target.dialect.may_share_tables, others))


def _filled(target: Target, fields: list[str], *, quotes: bool) -> str:
    """Unless it binds them, Kettle writes a field's text over every `?`, within quotes too."""
    step, text = target.step, target.step.settings.text("sql").replace("\r\n", "\n").strip()
    text = step.file.variables.option(text) if step.settings.flag("replace_variables") else text
    first, *rest = text.split("?")
    if len(rest) > len(fields):
        raise Untranslatable("its SQL has more question marks than it has arguments")
    terms = [_constant(first)]
    for field, following in zip(fields, rest, strict=False):
        value = step.fields[field]
        printed = value.to(Kind.STRING).sql
        if quotes and value.kind in (Kind.STRING, None):
            escapes = ", backslashes := true" * (target.dialect.kind == "mysql")
            printed = f"kettle_quoted({value}{escapes})"
        terms += [printed, _constant(following)]
    return f"concat({', '.join(filter(None, terms))})"


def _constant(text: str) -> str:
    """The arguments of `concat` for text whose variables are marked."""
    parts = enumerate(text.split("\0"))
    return ", ".join(parameter(part) if n % 2 else sql.literal(part) for n, part in parts if part)


@translates("ExecSQLRow", "ExecSqlRow", row_by_row=True)
def execute_row_script(step: Draft) -> None:
    """`execute_database`. A field with the name of a file of statements is a gap."""
    text = step.fields[step.settings.text("sql_field")].sql
    split = not step.settings.flag("sendOneStatement", default=True)
    _execute(Target(step), {"statements_from": text}, split=split)


def _execute(target: Target, options: dict[str, Any], *, split: bool) -> None:
    step = target.step
    fields, counts = step.fields, {}
    for tag, what in _COUNTS.items():
        if name := step.settings.text(tag):
            counts[fields.unused(name)] = what
            fields = fields.plus({fields.unused(name): COUNT})
    options = target.options(writes=True, **options, split=split, counts=counts)
    # A script that fails before any row flows fails the run, error hop or not.
    code = "ExecSQL001" if step.received is not None else None
    step.add("execute_database", options, fields, error_code=code)
