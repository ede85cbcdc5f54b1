"""Steps that add what the run knows: variables, the time, the machine, and chance."""

import re
from dataclasses import replace

from rowmill.dialects.kettle_values import Kind, trimmed
from rowmill.importers.kettle import hops, operands, seeded
from rowmill.importers.kettle.clock import local
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import (
    DATE,
    INTEGER,
    NUMBER,
    TEXT,
    Fields,
    Value,
    constant,
    style_of,
)
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.marks import parameter
from rowmill.importers.translated import Untranslatable


def _add_fields(step: Draft, values: list[tuple[str, Value]]) -> None:
    step.derive(_as_new_fields(step, values))


def _as_new_fields(step: Draft, values: list[tuple[str, Value]]) -> dict[str, Value]:
    """With no hop into it, the step gives one row."""
    if not step.has_input and not hops.into(step.file, step.settings):
        operands.require_one_copy(step)
        step.add("rows", {"data": [{}]}, Fields())
    names = operands.new_names(step.fields, (name for name, _ in values))
    return {name: value for name, (_, value) in zip(names, values, strict=True)}


def _named_fields(step: Draft) -> list[tuple[str, Settings]]:
    return [(field.text("name"), field) for field in step.settings.each("fields/field")]


@translates("GetVariable", row_by_row=True)
def get_variables(step: Draft) -> None:
    """`derive`"""
    _add_fields(step, [(name, _variable(step, field)) for name, field in _named_fields(step)])


def _variable(step: Draft, field: Settings) -> Value:
    style, text = style_of(field), field.text("variable")
    style = replace(style, kind=style.kind or Kind.STRING)
    if style.kind is Kind.STRING and style.trim == "none":
        return Value(operands.text_value(step, text).sql, style)
    filled = step.file.variables.sql(text)
    if style.kind is Kind.STRING:
        return step.or_null(Value(trimmed(filled, style.trim), style))
    return Value(filled, TEXT).read_as(style)


_RANDOM = {
    "random number": Value("random()", NUMBER),
    "random integer": Value("floor(random() * 2 ^ 32 - 2 ^ 31)::bigint", INTEGER),
    "random string": Value("lower(to_base((hash(uuid()) >> 1)::bigint, 32))", TEXT),
    "random uuid": Value("uuid()::text", TEXT),
    "random uuid4": Value("uuid()::text", TEXT),
    "random machmacmd5": Value("md5(uuid()::text)", TEXT),
    "random machmacsha1": Value("sha1(uuid()::text)", TEXT),
    "random machmacsha256": Value("sha256(uuid()::text)", TEXT),
    "random machmacsha384": Value("sha256(uuid()::text) || md5(uuid()::text)", TEXT),
    "random machmacsha512": Value("sha256(uuid()::text) || sha256(uuid()::text)", TEXT),
}


@translates("RandomValue", row_by_row=True)
def random_values(step: Draft) -> None:
    """`derive`, after `sequence` if it has a seed"""
    known = {code: code for code in _RANDOM}
    codes = [(name, each.choice("type", known)) for name, each in _named_fields(step)]
    values = _as_new_fields(step, [(name, _RANDOM[code]) for name, code in codes])
    if step.settings.text("seed"):
        seeded.derive(step, dict(zip(values, (code for _, code in codes), strict=True)), values)
    else:
        step.derive(values)


@translates("SystemInfo", row_by_row=True)
def system_info(step: Draft) -> None:
    """`derive`. Log tables, the previous result, memory and Kettle's own version are gaps."""
    codes = [(name, field.text("type").strip().lower()) for name, field in _named_fields(step)]
    _add_fields(step, [(name, _information(step, code)) for name, code in codes])


_OFFSETS = {"last": -1, "prev": -1, "this": 0, "next": 1}
_DAYS = {"yesterday": "last day", "today": "this day", "tomorrow": "next day"}
_PERIOD = re.compile(
    r"(last|prev|this|next) (day|week|month|quarter|year) (start|end|open end)( us)?"
)


def _information(step: Draft, code: str) -> Value:
    first, _, rest = code.partition(" ")
    if period := _PERIOD.fullmatch(f"{_DAYS.get(first, first)} {rest}"):
        return Value(
            _boundary(local(step.file, "now()"), _OFFSETS[period[1]], period[2], period[3]), DATE
        )
    if code in ("system date (fixed)", "system date (variable)"):
        clock = "clock_timestamp()" if "variable" in code and step.has_input else "now()"
        return Value(f"date_trunc('millisecond', {local(step.file, clock)})", DATE)
    if argument := re.fullmatch(r"command line argument (\d+)", code):
        return step.or_null(Value(parameter(step.file.variables.argument(int(argument[1]))), TEXT))
    if saved := re.fullmatch(r"(user|date) (created|modified)", code):
        text = step.file.root.text(f"info/{saved[2]}_{saved[1]}")
        return constant(text, DATE if saved[1] == "date" else TEXT)
    return _of_the_process(step, re.sub("pipeline", "transformation", code))


def _of_the_process(step: Draft, code: str) -> Value:
    file = step.file
    match code:
        case "transformation name":
            return constant(file.name, TEXT)
        case "transformation file name":
            return operands.text_value(
                step, f"${{Internal.Entry.Current.Directory}}/{file.path.name}"
            )
        case "copy of step" | "copy of transform":
            operands.require_one_copy(step)
            return constant("0", INTEGER)
        case "hostname" | "hostname real":
            given = file.switch("SYSTEM_HOSTNAME")
            return constant(given, TEXT) if given else Value("host_name()", TEXT)
        case "ip address":
            return Value("host_address()", TEXT)
        case "current pid":
            return Value("process_id()", INTEGER)
    raise Untranslatable(f"the information {code!r} is not supported")


def _boundary(now: str, offset: int, unit: str, edge: str) -> str:
    """A week runs from Sunday, and its open days end on Friday."""
    start = f"date_trunc('{unit}', {now})"
    if unit == "week":
        start = f"time_bucket(interval 1 week, {now}, timestamp '1970-01-04')"
    periods = offset + (edge != "start")
    shift = f" {'-' if periods < 0 else '+'} interval {abs(periods)} {unit}" if periods else ""
    closed = " - interval 1 day" * (edge == "open end")
    return start + shift + closed + " - interval 1 millisecond" * (edge != "start")
