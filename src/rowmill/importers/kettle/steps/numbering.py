"""Steps that number rows, or go by their numbers."""

import re

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.connections import Dialect, connection
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, INTEGER, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.sort_order import adjacent_groups, knowing, whole_row
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable

IS_LAST = "row_number() = count(*)"
_OUT_OF_REACH = 999_000_000
"""A counter whose maximum is this many rows away has none. The default is 999999999."""


@translates("Sequence", row_by_row=True)
def add_sequence(step: Draft) -> None:
    """`sequence`, or `next_value` for a sequence of a database"""
    name = step.fields.unused(step.settings.text("valuename"))
    is_counted = _uses_counter(step.settings)
    kind, options = ("sequence", _counting(step)) if is_counted else ("next_value", _drawing(step))
    step.add(kind, {"into": name, **options}, step.fields.plus({name: INTEGER}))


def _drawing(step: Draft) -> dict[str, object]:
    step.settings.ignore("use_database", "counter_name", "start_at", "increment_by", "max_value")
    database = step.settings.text("connection")
    quoted = Dialect.of(step.file, database).quoted
    name = ".".join(quoted(part) for tag in ("schema", "seqname") if (part := step.option(tag)))
    return {"connection": connection(step.file, database), "sequence": name}


def _counting(step: Draft) -> dict[str, object]:
    settings = step.settings
    settings.ignore("connection", "schema", "seqname")
    start, by = step.count("start_at", 1), step.count("increment_by", 1)
    end = step.count("max_value", start if isinstance(start, int) else 0)
    if isinstance(start, int) and isinstance(by, int) and isinstance(end, int):
        is_reached = by and end != start and 0 <= (end - start) // by < _OUT_OF_REACH
    else:
        is_reached = settings.has("max_value/text()")
    return {
        "start": start,
        "step": by,
        "end": end if is_reached else None,
        "counter": _shared(step),
    }


def _uses_counter(settings: Settings) -> bool:
    return settings.flag("use_counter", default=not settings.flag("use_database"))


def _counter(settings: Settings) -> str:
    return settings.text("counter_name") or settings.text("valuename")


def _shared(step: Draft) -> str | None:
    """A counter with no name has that of its field."""
    steps = step.file.root.each("step[type='Sequence']|transform[type='Sequence']")
    counter = _counter(step.settings)
    return counter if [_counter(e) for e in steps if _uses_counter(e)].count(counter) > 1 else None


@translates("FieldsChangeSequence")
def sequence_by_fields(step: Draft) -> None:
    """`sequence`"""
    names = [each.text("name") for each in step.settings.each("fields/field")]
    fields = knowing(step.fields, names)
    name = fields.unused(step.settings.text("resultfieldName"))
    every = {"by": whole_row(fields), "adjacent": True}
    options = {"into": name, "start": step.count("start", 1), "step": step.count("increment", 1)}
    groups = adjacent_groups(step, names) if names else every
    step.add("sequence", options | groups, fields.plus({name: INTEGER}))


@translates("SampleRows")
def sample_rows(step: Draft) -> None:
    """`sequence` and `filter`"""
    wanted = _field_name(step, "linenumfield")
    name = step.fields.unused(wanted or "line_number")
    step.add("sequence", {"into": name}, step.fields.plus({name: INTEGER}))
    step.add("filter", {"condition": _among(step, quoted(name), step.settings.text("linesrange"))})
    step.drop([] if wanted else [name])


def _among(step: Draft, number: str, ranges: str) -> str:
    if has_variables(ranges):
        parts = f"string_split({step.file.variables.sql(ranges)}, ',')"
        ends = " and ".join(f"try_cast(split_part(part, '..', {n}) as bigint)" for n in (1, -1))
        is_range = r"regexp_full_match(part, '\d+(\.\.\d+)?')"
        return f"list_bool_or([{number} between {ends} for part in {parts} if {is_range}])"
    found = [re.fullmatch(r"(\d+)(?:\.\.(\d+))?", part) for part in ranges.split(",")]
    tests = [f"between {m[1]} and {m[2]}" if m[2] else f"= {m[1]}" for m in found if m]
    return " or ".join(f"{number} {test}" for test in tests) or "false"


def _field_name(step: Draft, tag: str) -> str:
    if has_variables(name := step.settings.text(tag)):
        raise Untranslatable("a variable names one of its fields")
    return name


@translates("DetectLastRow")
def detect_last_row(step: Draft) -> None:
    """`window`"""
    name = step.fields.unused(_field_name(step, "resultfieldname"))
    step.add("window", {"columns": {name: IS_LAST}}, step.fields.plus({name: BOOLEAN}))


@translates("DetectEmptyStream")
def detect_empty_stream(step: Draft) -> None:
    """`sql`"""
    query = "select rows.* from (select 1) left join rows on false where not exists (from rows)"
    step.add("sql", {"sql": query})


@translates("CloneRow", row_by_row=True)
def clone_row(step: Draft) -> None:
    """`derive` and `normalize`"""
    settings = step.settings
    wanted = {tag: _field_name(step, f"{tag}field") for tag in ("cloneflag", "clonenum")}
    flag, number = (name * settings.flag(f"add{tag}") for tag, name in wanted.items())
    flag = flag and step.fields.unused(flag)
    values = {flag: Value("false", BOOLEAN)} if flag else {}
    name = step.fields.plus(dict.fromkeys(values, BOOLEAN)).unused(number or "clone_number")
    step.derive(values | {name: Value(f"generate_series(0, {_clones(step)})", INTEGER)})
    step.add("normalize", {"column": name})
    step.derive({flag: Value(f"{quoted(name)} > 0", BOOLEAN)} if flag else {})
    step.drop([] if number else [name])


def _clones(step: Draft) -> str:
    count, name = step.settings.text("nrclones"), step.settings.text("nrclonefield")
    if step.settings.flag("nrcloneinfield"):
        given = step.fields[name]
        step.add(
            "abort", {"message": "the number of clones is null", "condition": f"{given} is null"}
        )
        return f"greatest({given.to(Kind.INTEGER)}, 0)"
    if has_variables(count):
        return f"greatest(try_cast({step.file.variables.sql(count)} as bigint), 0)"
    return str(max(step.settings.number("nrclones"), 0))
