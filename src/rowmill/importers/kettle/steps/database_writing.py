"""Steps that insert, update and delete the rows of a table."""

from collections.abc import Sequence
from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, INTEGER, Fields, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.tables import Comparison, Target
from rowmill.importers.translated import Untranslatable

_Pairs = Sequence[tuple[str, str]]
"""Fields, each with the column that it goes to."""
_OF_LOADERS = (
    *("encoding", "delimiter", "enclosure", "escape_char", "local", "fifo_file_name", "bulk_size"),
    *("PsqlPath", "sqlldr", "control_file", "data_file", "log_file", "bad_file", "discard_file"),
    *("erase_files", "direct_path", "character_set", "parallel", "alt_rec_term", "bind_size"),
    *("read_size", "errors", "stop_on_error", "fail_on_warning", "fail_on_error"),
)
_LOADS = {"": False, "insert": False, "append": False, "truncate": True, "replace": True}


def _write(target: Target, code: str, fields: Fields | None = None, **options: Any) -> None:
    place = {} if "table_from" in options else {"table": target.table()}
    options = target.options(writes=True, **(place | options), strict=False)
    target.step.add("write_database", options, fields, error_code=code)


@translates("TableOutput", row_by_row=True)
def table_output(step: Draft) -> None:
    """`write_database`. Hop's changes to the table's columns are a gap."""
    settings, target = step.settings, Target(step)
    key = step.fields.unused(settings.text("return_field") or "key")
    generated = key if settings.flag("return_keys") else None
    fields = step.fields.plus({key: INTEGER}) if generated else None
    place = _place(target)
    _write(
        target, "TOP001", fields, **place, columns=_columns(target, place), generated_into=generated
    )
    in_batches = settings.flag("use_batch") and settings.text("commit") != "0" and not generated
    if settings.flag("ignore_errors") and not (in_batches or step.has_error_hop):
        _pass_refused_rows(step)


def _place(target: Target) -> dict[str, Any]:
    step, settings, variables = target.step, target.step.settings, target.step.file.variables
    field, is_written = settings.text("tablename_field"), settings.flag("tablename_in_table")
    is_daily, is_monthly = (
        settings.flag("partitioning_daily"),
        settings.flag("partitioning_monthly"),
    )
    day, is_parted = settings.text("partitioning_field"), settings.flag("partitioning_enabled")
    truncate, if_rows = settings.flag("truncate"), settings.flag("only_when_have_rows")
    if settings.flag("tablename_in_field"):
        settings.ignore("table")
        name, schema = step.fields[field].sql, target.schema()
        if not (schema or is_written):
            return {"table_from": step.fields.name(field)}
        return {"table_from": f"{variables.sql(schema)} || {name}"}
    if is_parted and day and (is_daily or is_monthly):
        ending = f"strftime({step.fields[day].to(Kind.DATE)}, '%Y%m{'%d' * is_daily}')"
        return {"table_from": f"{variables.sql(target.table() + '_')} || {ending}"}
    if truncate and if_rows:
        return {"table_from": variables.sql(target.table()), "truncate": True}
    return {"truncate": truncate and not is_parted}


def _columns(target: Target, place: dict[str, Any]) -> Any:
    settings, fields = target.step.settings, target.step.fields
    given = [(f.text("stream_name"), f.text("column_name")) for f in settings.each("fields/field")]
    if settings.flag("specify_fields"):
        return target.columns(given)
    is_apart = settings.flag("tablename_in_field") and not settings.flag("tablename_in_table")
    apart = fields.name(settings.text("tablename_field")) if is_apart else None
    if fields.is_open and apart not in (None, place.get("table_from")):
        raise Untranslatable("it leaves its table's name out of fields that only a run can tell")
    columns = target.columns((name, name) for name in fields if name != apart)
    return columns if not fields.is_open and (apart or isinstance(columns, dict)) else None


def _pass_refused_rows(step: Draft) -> None:
    step.entries[-1].beside["reject_prefix"] = "reject_"
    added = [f"reject_{name}" for name in ("reason", "file", "line")]
    refused = step.branch(step.stream.port("rejects"), "drop", {"columns": added})
    step.add("union", {"others": refused.ref, "order": "source"})


@translates("InsertUpdate", row_by_row=True)
def insert_update(step: Draft) -> None:
    """`write_database`, as an upsert"""
    target, values = Target(step), step.settings.each("lookup/value")
    pairs, keys = _pairs(values), _keys(step)
    is_bypassed = step.settings.flag("update_bypassed")
    kept = [v.text("name") for v in values if not v.flag("update", default=True) or is_bypassed]
    # Kettle inserts only the fields that it lists, whatever the key is.
    finding = _finding(target, keys, _are_listed(keys, pairs, every=True))
    if "key" in finding:
        pairs = _apart(pairs, keys) or pairs
        kept = [column for _, column in _apart([("", each) for each in kept], keys)]
    _write(
        target, "ISU001", mode="upsert", **finding, columns=target.columns(pairs), insert_only=kept
    )


@translates("Update", row_by_row=True)
def update(step: Draft) -> None:
    """`write_database`, as an update"""
    settings, target = step.settings, Target(step)
    pairs, keys = _pairs(settings.each("lookup/value")), _keys(step)
    is_blind, is_lenient = settings.flag("skip_lookup"), settings.flag("error_ignored")
    flag = settings.text("ignore_flag_field")
    flag = flag and step.fields.unused(flag)
    found = flag if flag and not is_blind else None
    by_key = _are_listed(keys, pairs, every=False) and bool(_apart(pairs, keys))
    finding = _finding(target, keys, by_key)
    _write(
        target,
        "UPD001",
        step.fields.plus({found: BOOLEAN} if found else {}),
        mode="update",
        **finding,
        columns=target.columns(_apart(pairs, keys) if "key" in finding else pairs),
        missing="keep" if is_blind or is_lenient else None,
        found_into=found,
    )
    step.derive({flag: Value("true", BOOLEAN)} if flag and is_blind else {})


@translates("Delete", row_by_row=True)
def delete(step: Draft) -> None:
    """`write_database`, as a delete"""
    target = Target(step)
    _write(target, "DEL001", mode="delete", **_finding(target, _keys(step), True))


def _keys(step: Draft) -> list[Comparison]:
    if keys := [Comparison.of(each) for each in step.settings.each("lookup/key")]:
        return keys
    raise Untranslatable("it has no key")


def _pairs(values: Sequence[Settings]) -> _Pairs:
    if not values:
        raise Untranslatable("it has no field to write")
    return [(each.text("rename", each.text("name")), each.text("name")) for each in values]


def _apart(pairs: _Pairs, keys: Sequence[Comparison]) -> _Pairs:
    columns = {key.column.lower() for key in keys}
    return [(field, column) for field, column in pairs if column.lower() not in columns]


def _are_listed(keys: Sequence[Comparison], pairs: _Pairs, *, every: bool) -> bool:
    """Whether a key's column gets no other field than its own; with `every`, just that one."""
    written = {column.lower(): field.lower() for field, column in pairs}
    own = [(key.column.lower(), "".join(key.fields).lower()) for key in keys]
    return all(written.get(column, None if every else field) == field for column, field in own)


def _finding(target: Target, keys: Sequence[Comparison], by_key: bool) -> dict[str, Any]:
    """A `key` finds many rows at a time, so it is used wherever it means the same."""
    are_distinct = len({key.column.lower() for key in keys}) == len(keys)
    if by_key and are_distinct and all(key.is_equality for key in keys):
        return {"key": target.columns((key.fields[0], key.column) for key in keys)}
    return {"where": target.condition(keys), "arguments": target.arguments(keys)}


@translates(
    "PGBulkLoader",
    "MySQLBulkLoader",
    "MySqlBulkLoader",
    "OraBulkLoader",
    "GPBulkLoader",
    row_by_row=True,
)
def bulk_load(step: Draft) -> None:
    """`write_database`. MySQL's `replace`, and only writing files for a loader, are gaps."""
    settings, target = step.settings, Target(step)
    settings.ignore(*_OF_LOADERS)
    settings.choice("load_method", dict.fromkeys(["", "AUTO_END", "AUTO_CONCURRENT"]))
    columns = [
        (_loaded(target, each), each.text("stream_name")) for each in settings.each("mapping")
    ]
    truncate = settings.choice("load_action", _LOADS)
    _write(target, "BULK001", truncate=truncate, columns=target.mapping(columns) or None)
    if settings.flag("ignore"):
        _pass_refused_rows(step)


def _loaded(target: Target, mapping: Settings) -> str:
    field, form = mapping.text("field_name"), mapping.text("date_mask|field_format_ok").upper()
    value, unit = target.step.fields[field], {"DATE": "day", "TIMESTAMP": "second"}.get(form)
    if unit and value.kind in (Kind.DATE, Kind.TIMESTAMP, None):
        return f"date_trunc('{unit}', {value.to(value.kind or Kind.TIMESTAMP)})"
    return target.value(field)
