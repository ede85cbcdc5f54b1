"""Values in the types of a table's columns. One that the database would change rejects its row."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from rowmill.connectors.databases.rounding import nearest
from rowmill.connectors.databases.storing import Store
from rowmill.connectors.databases.targets import Target
from rowmill.model import conversion, schema, sql
from rowmill.model.errors import TypeMismatch
from rowmill.model.query import Query
from rowmill.model.schema import FLOAT, TEXT


def fitted(
    rows: Query,
    store: Store,
    targets: Mapping[str, Target],
    keys: Collection[str] = (),
    *,
    strict: bool = True,
) -> tuple[Query, dict[str, str]]:
    """The rows, and for each of these columns a hidden one in the form that the store sends.

    Unless `strict`, values but those of keys are rounded, and a key may be null.
    """
    if store.database.local_time:
        targets = {n: _in_local_time(rows.types[n], each) for n, each in targets.items()}
    if strict:
        return _fitted(rows, store, targets, keys)
    near = {name: rows.context.hidden("near") for name in targets}
    values = {
        near[name]: nearest(sql.name(name), rows.types[name], each, rounds=name not in keys)
        for name, each in targets.items()
    }
    # What is left to round, such as the parts of a second, the database rounds in its own way.
    loose = {
        near[n]: each if n in keys else replace(each, scale=None) for n, each in targets.items()
    }
    rows, sent = _fitted(rows.compute(values), store, loose, ())
    return rows, {name: sent[near[name]] for name in targets}


def _in_local_time(source: str, target: Target) -> Target:
    """Only the database can tell what a time with a zone is on the clock of its session."""
    if target.kind == schema.TIMESTAMP and source == schema.TIMESTAMPTZ:
        raise TypeMismatch(
            f"column {target.name} is timestamptz, but the connection keeps local time; "
            "derive a plain timestamp with timezone()"
        )
    is_left = source == TEXT and target.declared.endswith("with time zone")
    return replace(target, kind=None) if is_left else target


def _fitted(
    rows: Query, store: Store, targets: Mapping[str, Target], keys: Collection[str]
) -> tuple[Query, dict[str, str]]:
    values = {name: rows.context.hidden("value") for name in targets}
    kinds = {name: _kind(rows.types[name], each, store) for name, each in targets.items()}
    converted = {
        values[name]: _converted(sql.name(name), rows.types[name], kind)
        for name, kind in kinds.items()
    }
    rows, complaints, sent = rows.compute(converted), [], {}
    for name, target in targets.items():
        given, value, kind = sql.name(name), sql.name(values[name]), kinds[name]
        label = sql.literal(f"column {target.name}: ")
        for test, fault in _faults(given, rows.types[name], value, kind, target, store):
            said = f"{label} || {_shown(given)} || {sql.literal(' ' + fault)}"
            complaints.append(f"CASE WHEN {test} THEN {said} END")
        if name in keys:
            complaints.append(f"CASE WHEN {value} IS NULL THEN {label} || 'the key is null' END")
        sent[values[name]] = store.sent(value, kind, target)
    if complaints:
        rows = rows.reject(f"coalesce({', '.join(complaints)})")
    return rows.compute(sent), values


def _shown(value: str) -> str:
    return f"replace({sql.shown(value)}, chr(0), '\\0')"


def _kind(source: str, target: Target, store: Store) -> str:
    """The type in which values leave for this column."""
    kind = target.kind
    if kind is None or (store.refuses_overflow and _scale(source) <= _scale(kind) < _ANY):
        return TEXT if source == schema.NOTHING else source
    families = {schema.family(each).removesuffix("[]") for each in (source, kind)}
    advice = None
    if families == {"local time", "instant"}:
        advice = f"say which zone is meant: derive timezone('UTC', {target.name})"
    elif source == "BLOB" and kind != "BLOB":
        advice = "derive text from it with decode, hex or to_base64"
    if advice:
        raise TypeMismatch(
            f"column {target.name} is {schema.type_name(source)}, but {target.declared} in the "
            f"table; {advice}"
        )
    return kind


_ANY = 1000


def _scale(kind: str) -> int:
    """The digits after the point of an exact number, and more than any for all else."""
    scale = 0 if schema.is_integer(kind) else schema.scale_of(kind)
    return _ANY if scale is None else scale


def _converted(value: str, source: str, kind: str) -> str:
    if source == TEXT and kind == "BLOB":
        return f"encode({value})"
    if schema.is_float(kind) and schema.is_number(source) and source != kind:
        # By way of text, 0.1 stays 0.1 in a wider type, and a decimal finds its nearest float.
        return f"TRY_CAST(CAST({value} AS VARCHAR) AS {kind})"
    return conversion.convert(value, source, conversion.Column.model_construct(type=kind))


def _faults(
    given: str, source: str, value: str, kind: str, target: Target, store: Store
) -> Iterator[tuple[str, str]]:
    """SQL that is true for a value that does not fit, with what to say of it."""
    misfit = f"does not fit {target.declared}"
    if source not in (kind, schema.NOTHING) and kind != TEXT:
        present = {TEXT: f"trim({given}) <> ''", schema.JSON: f"{given} <> 'null'"}
        yield f"{value} IS NULL AND {present.get(source, f'{given} IS NOT NULL')}", misfit
    if schema.is_float(kind) and source != kind and schema.is_number(source):
        yield rounds(given, source, value), f"would be rounded in {target.declared}"
    elif kind == "FLOAT" and source == TEXT:
        yield rounds(f"TRY_CAST({given} AS DOUBLE)", FLOAT, value), misfit
    if target.scale is not None:
        yield f"{_places(value)} > {target.scale}", f"would be rounded in {target.declared}"
    if target.length is not None:
        too_long = f"strlen({value}) > {target.length} AND length({value}) > {target.length}"
        yield too_long, f"is too long for {target.declared}"
    yield from store.faults(value, kind, target)


def rounds(exact: str, kind: str, floating: str) -> str:
    """SQL for whether a float neither is this number nor prints as it."""
    printed = f"TRY_CAST(CAST({floating} AS VARCHAR) AS {kind}) IS DISTINCT FROM {exact}"
    if schema.scale_of(kind) is None:
        printed += f" AND TRY_CAST({floating} AS {kind}) IS DISTINCT FROM {exact}"
    return f"({printed})"


def _places(value: str) -> str:
    text = f"CAST({value} AS VARCHAR)"
    digits = f"length(rtrim(regexp_extract({text}, '\\.(\\d*)', 1), '0'))"
    return f"{digits} - coalesce(TRY_CAST(regexp_extract({text}, '[eE]([-+]?\\d+)', 1) AS INT), 0)"
