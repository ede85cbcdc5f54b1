"""Steps that run a query of the user's, or ask what a database has."""

import re

from rowmill.connectors.databases.statements import Statement
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, UNKNOWN, Fields, Stream
from rowmill.importers.kettle.tables import Target, as_fields, refuse_copies


@translates("TableInput", row_by_row=True)
def table_input(step: Draft) -> None:
    """`read_database`, or `query_database` for each row. SQL that gives no rows is a gap."""
    settings, target = step.settings, Target(step)
    settings.ignore("lazy_conversion_active", "cached_row_meta_active", "row-meta")
    if "{" not in settings.text("sql").replace("${", ""):
        settings.ignore("use_named_parameters")
    if not settings.flag("specify_fields"):
        settings.ignore("fields", "validate_specified_fields")
    writes = target.may_write() and not settings.flag("execute_each_row")
    query = (target.sql if writes else target.query)("variables_active")
    options = {"sql": query, "limit": _limit(step)}
    options["number_from"] = 1 if _names_a_repeat(step) else None
    given, is_for_each = _parameter_rows(step), settings.flag("execute_each_row")
    if given and is_for_each:
        step.stream = given
        options |= {"arguments": "*", "keep_columns": False, "missing": "drop"}
        step.add("query_database", target.options(**options), UNKNOWN)
    else:
        refuse_copies(step)
        options = target.options(**options, arguments=given and given.ref)
        step.add("read_database", options | {"writes": writes}, UNKNOWN)
        if is_for_each and not step.file.is_hop:
            step.add("filter", {"condition": "false"})  # It has no rows to run for.
    as_fields(step)


def _limit(step: Draft) -> int | str | None:
    """For Kettle, 0 is no limit."""
    limit = step.count("limit", 0)
    if isinstance(limit, str):
        return f"nullif(greatest(try_cast({step.file.variables.sql(limit)} AS bigint), 0), 0)"
    return limit if limit > 0 else None


def _names_a_repeat(step: Draft) -> bool:
    """Whether a step may mean the `id_1` that Kettle makes of a second `id`."""
    query = step.settings.text("sql").lower()
    texts = (text.strip().lower() for text in step.file.root.element.itertext())
    numbered = filter(None, (re.fullmatch(r"(\w+)_\d", text) for text in texts))
    return any(name[0] not in query and (name[1] in query or "*" in query) for name in numbered)


def _parameter_rows(step: Draft) -> Stream | None:
    source = step.settings.text("lookup")
    if source in step.incoming:
        return step.side(source)
    has_marks = Statement(step.settings.text("sql"), "mysql").numbered()[1]
    is_for_each = step.file.is_hop and step.has_input and step.settings.flag("execute_each_row")
    return step.stream if is_for_each or (has_marks and (source or step.has_input)) else None


@translates("DBJoin", row_by_row=True)
def database_join(step: Draft) -> None:
    """`query_database`"""
    settings, target = step.settings, Target(step)
    settings.ignore("parameter/field/type", "cache_size")
    options = target.options(
        sql=target.query("replace_vars"),
        arguments=[target.argument(each.text("name")) for each in settings.each("parameter/field")],
        missing="keep" if settings.flag("outer_join") else "drop",
        limit=max(settings.number("rowlimit"), 0) or None,
        suffix="_1",
        cache=settings.flag("cache"),
    )
    step.add("query_database", options, Fields(step.fields.styles, True), error_code="DBJOIN001")
    as_fields(step)


@translates("TableExists", row_by_row=True)
def table_exists(step: Draft) -> None:
    """`exists_in_database`"""
    _exists(step, step.settings.text("tablenamefield"), None)


@translates("ColumnExists", row_by_row=True)
def column_exists(step: Draft) -> None:
    """`exists_in_database`"""
    settings = step.settings
    settings.ignore("tablename")
    field = settings.text("tablenamefield")
    column = step.fields[settings.text("columnnamefield")].sql
    _exists(step, field if settings.flag("istablenameInfield") else "", column)


def _exists(step: Draft, field: str, column: str | None) -> None:
    target, variables = Target(step), step.file.variables
    schema = target.schema("schemaname")
    if not field:
        table = variables.sql(schema + target.dialect.quoted(step.option("tablename")))
    else:
        table = f"{variables.sql(schema)} || " * bool(schema) + step.fields[field].sql
    found = step.fields.unused(step.option("resultfieldname"))
    options = target.options(table=table, column=column, into=found)
    step.add("exists_in_database", options, step.fields.plus({found: BOOLEAN}))
