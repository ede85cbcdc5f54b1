"""Steps that give rows the technical keys of a dimension."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.database_options import option_of
from rowmill.importers.kettle.clock import local
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps.database_lookup import taking
from rowmill.importers.kettle.tables import Comparison, Target, as_fields
from rowmill.importers.translated import Untranslatable

_KEY = Style(Kind.INTEGER, 9, 0)
_ROLES = {
    **dict.fromkeys(["", "N", "Insert"], ("columns",)),
    "Update": ("update",),
    **dict.fromkeys(["Y", "Punch through", "PunchThrough"], ("overwrite",)),
    "DateInsertedOrUpdated": ("inserted_at", "updated_at"),
    "DateInserted": ("inserted_at",),
    "DateUpdated": ("updated_at",),
    "LastVersion": ("current",),
}


@translates("CombinationLookup", row_by_row=True)
def combination_lookup(step: Draft) -> None:
    """`write_keys`. A hash code in the table is a gap."""
    settings, target = step.settings, Target(step)
    settings.ignore("cache_size", "preloadCache", "crcfield")
    keys, column = _keys(settings), settings.text("fields/return/name")
    replaced = [field for field, _ in keys] if settings.flag("replace") else []
    name = step.fields.unused(column)
    options = target.options(
        writes=True,
        table=target.table(),
        key=target.columns(keys),
        surrogate=column,
        into=name if name != column else None,
        numbering=_numbering(target),
        inserted_at=settings.text("last_update_field") or None,
        strict=False,
    )
    fields = step.fields.plus({name: Style(Kind.INTEGER, 10, 0)})
    step.add("write_keys", options, fields, error_code="CBL001")
    step.drop(replaced)


def _keys(settings: Settings) -> list[tuple[str, str]]:
    return [(each.text("name"), each.text("lookup")) for each in settings.each("fields/key")]


def _numbering(target: Target) -> str | None:
    settings = target.step.settings
    sequence = settings.text("sequence|fields/return/sequence")
    is_automatic = settings.flag("fields/return/use_autoinc", default=True)
    usual = "sequence" if sequence else "autoinc" if is_automatic else "tablemax"
    ways = {"autoinc": None, "tablemax": "highest", "sequence": target.schema() + sequence}
    ways |= {"auto_increment": None, "table_maximum": "highest"}
    return settings.choice("fields/return/creation_method", ways, usual)


@translates("DimensionLookup", row_by_row=True)
def dimension_lookup(step: Draft) -> None:
    """`write_dimension`, or `query_database` to look up. Some other start dates are gaps."""
    settings, target = step.settings, Target(step)
    settings.ignore("cache_size", "preload_cache", "ignore_zero_length_validity")
    column = settings.text("fields/return/name")
    name = step.fields.unused(settings.text("fields/return/rename", column))
    field = settings.text("fields/date/name")
    at = step.fields[field].to(Kind.TIMESTAMP).sql if field else _start(step)
    numbering = _numbering(target)
    # MySQL would take a key of 0 for a wish to have the next number.
    unknown = int(numbering is None and target.dialect.kind == "mysql")
    if not settings.flag("update"):
        _look_up(target, column, name, at, unknown)
        return
    options = target.options(
        writes=True,
        table=target.table(),
        key=target.columns(_keys(settings)),
        **_roles(target),
        at=at,
        surrogate=column,
        into=name if name != column else None,
        numbering=numbering,
        **_validity(settings, field),
        unknown=None if settings.flag("unknown_row_check_disabled") else unknown,
        strict=False,
    )
    step.add("write_dimension", options, step.fields.plus({name: _KEY}))
    if not settings.text("fields/return/version"):
        step.entries[-1].options["version"] = None


def _start(step: Draft) -> str:
    return f"date_trunc('second', {local(step.file, 'now()')})"


def _roles(target: Target) -> dict[str, Any]:
    given: dict[str, list[tuple[str, str]]] = {"columns": []}
    for each in target.step.settings.each("fields/field"):
        each.ignore("type")
        for role in each.choice("update", _ROLES):
            given.setdefault(role, []).append((each.text("name"), each.text("lookup")))
    if len(flags := given.pop("current", [])) > 1:
        raise Untranslatable("it flags the last version in several columns")
    options = {
        role: [column for _, column in pairs] if role.endswith("_at") else target.columns(pairs)
        for role, pairs in given.items()
    }
    return {**options, "current": flags[0][1] if flags else None}


def _validity(settings: Settings, field: str) -> dict[str, Any]:
    start, other = (
        settings.text("start_date_alternative", "none"),
        settings.text("start_date_field_name"),
    )
    start = start.lower() if settings.flag("use_start_date_alternative") else "none"
    is_the_rows = start == "column_value" and other == field if field else start == "sysdate"
    if start != "none" and not is_the_rows:
        raise Untranslatable("its versions start at another date than that of their rows")
    first = date(settings.number("min_year", 1900), 1, 1)
    return {
        "version": settings.text("fields/return/version") or None,
        "valid_from": settings.text("fields/date/from"),
        "valid_to": settings.text("fields/date/to"),
        "first_start": first if start == "none" else None,
        "open_end": datetime(settings.number("max_year", 2199), 12, 31, 23, 59, 59, 999_000),
    }


def _look_up(target: Target, column: str, name: str, at: str, unknown: int) -> None:
    step, settings, quoted = target.step, target.step.settings, target.dialect.quoted
    settings.ignore("min_year", "max_year", "fields/return/version", "start_date_field_name")
    settings.ignore("fields/field/update", "fields/field/type", "unknown_row_check_disabled")
    keys = [Comparison.equality(to, field) for field, to in _keys(settings)]
    columns, fields = [column], step.fields.plus({name: _KEY})
    for each in settings.each("fields/field"):
        columns.append(each.text("lookup"))
        fields = fields.plus({fields.unused(each.text("name", columns[-1])): Style()})
    names = list(fields)[-len(columns) :]
    query = _version_query(target, [quoted(each) for each in columns], keys)
    options = target.options(
        sql=option_of(query),
        arguments=[*target.arguments(keys), at, at],
        take=taking(columns, names),
        limit=1,
        cache=True,
    )
    step.add("query_database", options, fields)
    as_fields(step, names[1:])
    step.derive({name: Value(f"coalesce({fields[name]}, {unknown})::bigint", _KEY)})


def _version_query(target: Target, columns: Sequence[str], keys: Sequence[Comparison]) -> str:
    settings = target.step.settings
    start, end = (target.dialect.quoted(settings.text(f"fields/date/{t}")) for t in ("from", "to"))
    kind, is_used = (
        settings.text("start_date_alternative"),
        settings.flag("use_start_date_alternative"),
    )
    may_be_null = kind.lower() == "column_value" or (is_used and kind.lower() == "null")
    begun = f"({start} is null or {start} <= ?)" if may_be_null else f"{start} <= ?"
    tests = filter(None, [target.condition(keys), begun, f"{end} > ?"])
    return f"select {', '.join(columns)} from {target.table()}\nwhere {' and '.join(tests)}"
