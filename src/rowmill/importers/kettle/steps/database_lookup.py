"""The step that adds fields from the first row of a table that meets some conditions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rowmill.connectors.file_source import numbered_apart
from rowmill.dialects.kettle_values import MOMENTS, Kind, Style, trimmed
from rowmill.importers.database_options import option_of
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, KINDS, Value, constant
from rowmill.importers.kettle.tables import Comparison, Target, as_fields
from rowmill.model import sql

_CHOSEN_TYPES = "KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI"


@dataclass(frozen=True)
class _Returned:
    column: str
    kind: Kind | None
    converts: bool
    """False if it keeps the type of its column. `kind` is then only that of the default."""
    default: str
    trim: str


@translates("DBLookup", row_by_row=True)
def database_lookup(step: Draft) -> None:
    """`lookup_database` for equal keys, `query_database` for others, `derive` for defaults"""
    settings, target = step.settings, Target(step)
    settings.ignore("cache_size")
    keys, returned = [Comparison.of(each) for each in settings.each("lookup/key")], _returned(step)
    missing = "reject" if step.has_error_hop else "keep"
    missing = "drop" if settings.flag("lookup/eat_row_on_failure") else missing
    fields = step.fields.plus(dict.fromkeys(returned, Style()))
    has_defaults = missing == "keep" and any(each.default for each in returned.values())
    found = fields.unused("was_found") if has_defaults else None
    kind, options = _asking(target, keys, returned)
    fields = fields.plus({found: BOOLEAN} if found else {})
    step.add(
        kind,
        target.options(**options, missing=missing, found_into=found),
        fields,
        error_code="DBL001",
    )
    as_fields(step, list(returned))
    step.derive({name: _final(step, name, each, found) for name, each in returned.items()})
    step.drop([found] if found else [])


def _returned(step: Draft) -> dict[str, _Returned]:
    """Kettle takes each field's type from the table, whatever the step says. Hop does not."""
    converts = step.file.is_hop or step.file.variables.known.get(_CHOSEN_TYPES) == "Y"
    returned: dict[str, _Returned] = {}
    for each in step.settings.each("lookup/value"):
        taken = step.fields.plus(dict.fromkeys(returned, Style()))
        kind, column = each.choice("type", KINDS), each.text("name")
        returned[taken.unused(each.text("rename", column))] = _Returned(
            column, kind, converts, each.text("default"), each.text("trim_type")
        )
    return returned


def _final(step: Draft, name: str, returned: _Returned, found: str | None) -> Value:
    value = step.fields[name].to(returned.kind if returned.converts else None)
    if value.kind is Kind.STRING and returned.trim in ("left", "right", "both"):
        value = step.or_null(Value(trimmed(value.sql, returned.trim), value.style))
    if not (found and returned.default):
        return value
    is_read = value.kind or returned.kind in MOMENTS
    style = value.style if value.kind else Style(returned.kind)
    default = constant(returned.default, style).sql if is_read else sql.literal(returned.default)
    return Value(f"CASE WHEN {found} THEN {value} ELSE {default} END", value.style)


def _asking(
    target: Target, keys: Sequence[Comparison], returned: Mapping[str, _Returned]
) -> tuple[str, dict[str, Any]]:
    settings, table, quoted = target.step.settings, target.table(), target.dialect.quoted
    is_cached, loads_all = settings.flag("cache"), settings.flag("cache_load_all")
    order, is_unique = (
        settings.text("lookup/orderby").strip(),
        settings.flag("lookup/fail_on_multiple"),
    )
    order = order and f"\norder by {order}"
    take = {each.column: name for name, each in returned.items()}
    # With the whole table in its cache, Kettle compares keys itself and keeps the last of each.
    in_memory = is_cached and loads_all and all(each.is_equality for each in keys)
    are_equal = keys and all(each.is_equality for each in keys) and len(take) == len(returned)
    if are_equal and (in_memory or not order):
        place = {"sql": option_of(f"select * from {table}{order}")} if order else {"table": table}
        return "lookup_database", {
            **place,
            "key": target.mapping((_key(target, each.fields[0]), each.column) for each in keys),
            "take": list(take) if all(old == new for old, new in take.items()) else take,
            "match": "last" if in_memory else "unique" if is_unique else "first",
            "match_nulls": in_memory,
            "strict": False,
            "collate": not in_memory,
        }
    columns = [quoted(each.column) for each in returned.values()]
    where = f"\nwhere {target.condition(keys)}" if keys else ""
    return "query_database", {
        "sql": option_of(f"select {', '.join(columns) or '1'} from {table}{where}{order}"),
        "arguments": [_key(target, field) for each in keys for field in each.fields],
        "take": taking([each.column for each in returned.values()], list(returned)),
        **({"unique": True} if is_unique else {"limit": 1}),
        "cache": True,
    }


def taking(columns: Sequence[str], names: Sequence[str]) -> list[str] | dict[str, str]:
    """The option `take` for a query of just these columns, of which some may come twice."""
    given = numbered_apart(list(columns))
    return given if given == list(names) else dict(zip(given, names, strict=True))


def _key(target: Target, field: str) -> str:
    value = target.step.fields[field]
    is_day = value.kind is Kind.DATE and re.fullmatch(r"[yMd/.-]+", value.style.mask)
    return f"date_trunc('day', {value})" if is_day else target.argument(field)
