"""The lines of a text file, before they are taken apart."""

from base64 import b64decode
from typing import Any

from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import BOOLEAN, INTEGER, TEXT, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps.file_lists import FILE
from rowmill.importers.translated import Untranslatable

LINE = "line_of_file"
_STOPPED, _QUOTES, _STARTS = "is_past_last_line", "quotes_in_line", "starts_record"
_RECORD, _JOINED = "record_of_file", "lines_of_record"


def join_quoted_breaks(step: Draft) -> None:
    """A line that leaves a quote open takes in the next."""
    settings, variables = step.settings, step.file.variables
    quote, escape = (variables.sql(settings.text(tag)) for tag in ("enclosure", "escapechar"))
    bare = LINE
    if escape not in (quote, "''"):
        bare = f"replace(replace({LINE}, {escape} || {escape}, ''), {escape} || {quote}, '')"
    step.derive({_QUOTES: Value(f"len(string_split({bare}, {quote})) - 1", INTEGER)})
    running: dict[str, Any] = {"by": FILE, "frame": "running"}
    windows: list[tuple[str, Value, dict[str, Any]]] = [
        (_STARTS, Value(f"(sum({_QUOTES}) - {_QUOTES}) % 2 = 0", BOOLEAN), running),
        (_RECORD, Value(f"count(*) filter ({_STARTS})", INTEGER), running),
        (_JOINED, Value(f"string_agg({LINE}, chr(10))", TEXT), {"by": [FILE, _RECORD]}),
    ]
    for name, value, options in windows:
        fields = step.fields.plus({name: value.style})
        step.add("window", {"columns": {name: value.sql}, **options}, fields)
    step.add("filter", {"condition": _STARTS})
    step.drop([LINE, _QUOTES, _STARTS, _RECORD])
    step.rename({_JOINED: LINE})


def stops(settings: Settings) -> bool:
    return settings.has("filters/filter[filter_is_last_line='Y' and not(filter_is_positive='Y')]")


def filter_lines(step: Draft) -> None:
    """A line must match no filter that is negative, and one that is positive if there are any."""
    settings, wanted, stopping = step.settings, [], []
    tests = [f"{LINE} <> ''"] * settings.flag("noempty")
    for each in settings.each("filters/filter[filter_string != '']"):
        if settings.flag("footer"):
            raise Untranslatable("it has both a footer and filters")
        if each.flag("filter_is_positive"):
            wanted.append(_match(step, each))
        elif each.flag("filter_is_last_line"):
            stopping.append(_match(step, each))
        else:
            tests.append(f"not {_match(step, each)}")
    tests += [f"({' or '.join(wanted)})"] * bool(wanted)
    if stopping:
        columns = {_STOPPED: f"bool_or({' or '.join(stopping)})"}
        options = {"columns": columns, "by": FILE, "frame": "running"}
        step.add("window", options, step.fields.plus({_STOPPED: BOOLEAN}))
        tests.append(f"not {_STOPPED}")
    if tests:
        step.add("filter", {"condition": " and ".join(tests)})
    step.drop([_STOPPED] * bool(stopping))


def _match(step: Draft, line_filter: Settings) -> str:
    stored, position = line_filter.text("filter_string"), line_filter.number("filter_position")
    if stored.startswith("Base64: "):
        stored = b64decode(stored.removeprefix("Base64: ")).decode(errors="replace")
    text = step.file.variables.sql(stored)
    if position < 0:
        return f"contains({LINE}, {text})"
    return f"starts_with(lower({LINE}[{position + 1}:]), lower({text}))"
