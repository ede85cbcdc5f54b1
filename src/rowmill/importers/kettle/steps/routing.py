"""Steps that send each row one way or another, or stop at one."""

import re

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.conditions import condition
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, TEXT, Value, constant
from rowmill.importers.translated import Untranslatable
from rowmill.model.step import MAIN, REJECTS


@translates("FilterRows", row_by_row=True)
def filter_rows(step: Draft) -> None:
    """`filter`"""
    if not (tests := step.settings.each("compare/condition")):
        raise Untranslatable("it has no condition")
    kept = step.add("filter", {"condition": condition(tests[0], step.fields, step.file)})
    for tag, stream in (("send_true_to", kept), ("send_false_to", kept.port("otherwise"))):
        if step.file.has_step(target := step.settings.text(tag)):
            step.route(target, stream)


@translates("SwitchCase", row_by_row=True)
def switch_case(step: Draft) -> None:
    """`switch`"""
    settings = step.settings
    value = step.fields[settings.text("fieldname")]
    style = Style(
        settings.choice("case_value_type", KINDS) or value.kind or Kind.STRING,
        mask=settings.text("case_value_format"),
        decimal=settings.text("case_value_decimal"),
        group=settings.text("case_value_group"),
    )
    value, contains = value.to(style.kind), settings.flag("use_contains")
    targets: dict[str, list[str]] = {}
    for case in settings.each("cases/case"):
        test = _case(value, case.text("value"), style, contains=contains)
        targets.setdefault(test, []).append(case.text("target_step|target_transform"))
    cases: dict[str, tuple[str, list[str]]] = {}
    for test, names in targets.items():
        port = re.sub(r"\W+", "_", names[0]).strip("_") or "case"
        is_taken = port in (*cases, MAIN, REJECTS)
        cases[f"{port}_{len(cases) + 1}" if is_taken else port] = test, names
    rest = step.add("switch", {"cases": {p: t for p, (t, _) in cases.items()}})
    step.route(settings.text("default_target_step|default_target_transform"), rest)
    for port, (_, names) in cases.items():
        for name in dict.fromkeys(names):
            step.route(name, rest.port(port))


def _case(value: Value, text: str, style: Style, *, contains: bool) -> str:
    if not text:
        return f"{value} is null"
    if contains:
        return f"contains({value.to(Kind.STRING)}, {constant(text, TEXT)})"
    return f"{value} = {constant(text, style).sql.removesuffix('::bigint')}"


@translates("Abort", row_by_row=True)
def abort(step: Draft) -> None:
    """`abort`, which always fails the run. A safe stop is a gap."""
    settings = step.settings
    settings.ignore("always_log_rows", "abort_with_error")
    if settings.text("abort_option") == "SAFE_STOP":
        raise Untranslatable("a safe stop keeps the rows so far, and a flow keeps all or none")
    rows, options = step.stream, {"message": step.option("message") or None}
    if passing := step.count("row_threshold", 0):
        step.add("limit", {"count": 1, "skip": passing})
    step.add("abort", options)
    step.stream = rows if passing else step.stream


@translates("WriteToLog", row_by_row=True)
def write_to_log(step: Draft) -> None:
    """`log`. It is switched off if its level is finer than Basic."""
    settings = step.settings
    settings.ignore("displayHeader")
    limit = settings.number("limitRowsNumber", 0)
    options = {
        "message": step.option("logmessage").strip(),
        "columns": [step.fields.name(each.text("name")) for each in settings.each("fields/field")],
    }
    step.add("log", options)
    step.entries[-1].options["limit"] = max(limit, 0) if settings.flag("limitRows") else None
    level = settings.text("loglevel").lower().removeprefix("log_level_")
    if level in ("nothing", "detailed", "debug", "rowlevel"):
        step.entries[-1].beside["enabled"] = False
