"""Steps that compute over groups of rows."""

from dataclasses import dataclass, replace
from itertools import groupby

from rowmill.dialects.kettle_values import NUMBERS, Kind, cast
from rowmill.importers.kettle.aggregates import AGGREGATES, Subject, is_set, or_zero, window_size
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.sort_order import adjacent_groups, knowing
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import schema

_RUNNING = ("CUM_SUM", "CUM_AVG", "MOVING_AVG")
_COUNTS = ("COUNT_ALL", "COUNT_ANY", "COUNT_DISTINCT")


@dataclass(frozen=True)
class _Aggregate:
    name: str
    code: str
    of: Subject

    @property
    def value(self) -> Value:
        return AGGREGATES[self.code](self.of)

    @property
    def frame(self) -> dict[str, object]:
        """Its options for `window`. A moving average passes over nulls, so they go last."""
        if self.code == "MOVING_AVG":
            return {"order": f"{self.of.value} is null", "frame": window_size(self.of)}
        return {"frame": "running"} if self.code in _RUNNING else {}


def _aggregates(step: Draft, only: str = "") -> list[_Aggregate]:
    found = []
    for field in step.settings.each("fields/field"):
        code, subject = field.choice("type", {c: c for c in AGGREGATES}), field.text("subject")
        field.ignore("orderfield")  # Hop takes the rows as they come.
        value = Value("*") if code == "COUNT_ANY" else step.fields[subject]
        of = Subject(value, step.file, field.text("valuefield"), only * (code not in _RUNNING))
        found.append(_Aggregate(field.text("aggregate"), code, of))
    return found


def _keys(step: Draft) -> list[str]:
    return [step.fields.name(each.text("name")) for each in step.settings.each("group/field")]


@translates("GroupBy")
def group_by(step: Draft) -> None:
    """`group_by` of adjacent rows, or `window` if all rows are passed on"""
    settings = step.settings
    settings.ignore("directory", "prefix")
    # Kettle stores these two, and only Hop heeds them.
    flag = settings.text("field_ignore") * (settings.flag("ignore_aggregate") and step.file.is_hop)
    only = f"{step.fields[flag].to(Kind.BOOLEAN)} is not true" if flag else ""
    aggregates, groups = _aggregates(step, only), adjacent_groups(step, _keys(step))
    line = settings.text("linenr_fieldname") * settings.flag("add_linenr")
    always = _always_gives_a_row(settings, aggregates)
    if settings.flag("all_rows"):
        windows = [(each.name, _masked(each, _result(each)), each.frame) for each in aggregates]
        windows += [(line, Value("row_number()", INTEGER), {})] if line else []
        _add_windows(step, windows, groups)
    else:
        results = [_nothing(e.value) if e.code in _RUNNING else _result(e) for e in aggregates]
        _add_groups(step, aggregates, results, groups, always)


def _result(aggregate: _Aggregate) -> Value:
    value = aggregate.value
    if aggregate.code == "COUNT_DISTINCT":
        value = replace(value, sql=f"nullif({value}, 0)")
    return value if aggregate.code in _RUNNING else or_zero(value, aggregate.of.file)


def _nothing(value: Value) -> Value:
    return replace(value, sql=cast("null", value.style.type) if value.kind else "null")


def _masked(aggregate: _Aggregate, result: Value) -> Value:
    """Where Kettle sends rows as it declares them, a number has the mask of its subject."""
    subject = aggregate.of.value
    if result.kind in NUMBERS and subject.kind in NUMBERS:
        return replace(result, style=replace(result.style, mask=subject.style.mask))
    return result


def _always_gives_a_row(settings: Settings, aggregates: list[_Aggregate]) -> bool:
    return settings.flag("give_back_row", default=any(e.code in _COUNTS for e in aggregates))


@translates("MemoryGroupBy", row_by_row=True)
def memory_group_by(step: Draft) -> None:
    """`group_by`. Copies are a gap, unless they are partitioned by one of its keys."""
    _require_whole_groups(step)
    step.settings.ignore("directory", "prefix")
    aggregates = _aggregates(step)
    if running := [each.code for each in aggregates if each.code in _RUNNING]:
        raise Untranslatable(f"type is {running[0]!r}, which is not supported")
    if is_set(step.file, "COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE"):
        aggregates = [
            replace(each, of=replace(each.of, value=each.of.number))
            if each.code in ("SUM", "AVERAGE")
            else each
            for each in aggregates
        ]
    results = [_masked(each, or_zero(each.value, step.file)) for each in aggregates]
    always = _always_gives_a_row(step.settings, aggregates)
    _add_groups(step, aggregates, results, {"by": list(dict.fromkeys(_keys(step)))}, always)


def _require_whole_groups(step: Draft) -> None:
    settings = step.settings
    if settings.text("partitioning/method", "none").lower() == "none":
        is_whole = settings.text("copies", "1").strip() == "1"
    else:
        is_whole = schema.find(settings.text("partitioning/field_name"), _keys(step)) is not None
    if not is_whole:
        raise Untranslatable("each of its copies would give other rows than a single one")


def _add_groups(
    step: Draft,
    aggregates: list[_Aggregate],
    results: list[Value],
    groups: dict[str, object],
    always: bool,
) -> None:
    keys = _keys(step)
    fields, columns, zeros = step.fields.only(keys), {}, []
    for aggregate, result in zip(aggregates, results, strict=True):
        name = fields.unused(aggregate.name)
        fields, columns[name] = fields.plus({name: result.style}), result.sql
        if result.sql.startswith(("count(", "coalesce(count(")):
            zeros.append(f"0 as {quoted(name)}")
    options = {"columns": columns} | ({} if keys else {"adjacent": not always})
    step.add("group_by", groups | options, fields)
    if always and keys:
        row = ", ".join(zeros) or f"null as {quoted(keys[0])}"
        query = f"from rows union all by name select {row} where not exists (from rows)"
        step.add("sql", {"sql": query})


_Window = tuple[str, Value, dict[str, object]]


def _add_windows(step: Draft, windows: list[_Window], groups: dict[str, object]) -> None:
    """Each has a name, a value, and options. Neighbours with the same options share a step."""
    subjects = [each.text() for each in step.settings.each("fields/field/subject")]
    read = [name for name in (*_keys(step), *subjects) if name and step.fields.is_open]
    fields = knowing(step.fields, read)
    for frame, together in groupby(windows, lambda window: window[2]):
        columns = {}
        for wanted, value, _ in together:
            name = fields.unused(wanted)
            fields, columns[name] = fields.plus({name: value.style}), value.sql
        step.add("window", {"columns": columns, **groups, **frame}, fields)


@translates("AnalyticQuery")
def analytic_query(step: Draft) -> None:
    """`window`"""
    windows: list[_Window] = []
    for field in step.settings.each("fields/field"):
        function = field.choice("type", {"LEAD": "lead", "LAG": "lag"})
        subject, distance = step.fields[field.text("subject")], field.number("valuefield", 0)
        value = replace(subject, sql=f"{function}({subject}, {distance})")
        windows.append((field.text("aggregate"), value, {}))
    _add_windows(step, windows, adjacent_groups(step, _keys(step)))
