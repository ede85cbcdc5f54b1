"""The step that runs a program for each row."""

from dataclasses import replace

from rowmill.importers.kettle import result_fields
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Value
from rowmill.importers.kettle.result_fields import text_in
from rowmill.importers.translated import Untranslatable

_RESULTS = {
    "into": ("resultfieldname", replace(TEXT, length=100)),
    "stderr_into": ("errorfieldname", replace(TEXT, length=100)),
    "exit_code_into": ("exitvaluefieldname", replace(INTEGER, length=10, precision=0)),
}


@translates("ExecProcess", row_by_row=True)
def execute_process(step: Draft) -> None:
    """`call_program`"""
    names, fields = result_fields.named(step, _RESULTS)
    if "into" not in names:
        raise Untranslatable("it names no field for the output")
    accept = None if step.settings.flag("failwhennotsuccess") else "any"
    options = {"command": _command(step), **names, "accept": accept}
    step.add("call_program", options, fields, error_code="ExecProcess001")
    values = {name: fields[name] for name in names.values()}
    for name in filter(None, map(names.get, ("into", "stderr_into"))):
        values[name] = step.or_null(replace(values[name], sql=_joined(step, values[name])))
    if accept and (code := names.get("exit_code_into")):
        values[code] = replace(values[code], sql=f"coalesce({values[code]}, 1)")
    step.derive(values)


def _command(step: Draft) -> list[str]:
    """Java splits a command line at spaces, and knows no quotes."""
    program = text_in(step, step.settings.text("processfield"))
    names = [each.text() for each in step.settings.each("argumentFields/*/argumentFieldName")]
    if not step.settings.flag("argumentsInFields"):
        return [rf"regexp_extract_all({program}, '\S+')"]
    return [program.sql, *(f"coalesce({text_in(step, name)}, '')" for name in names)]


def _joined(step: Draft, text: Value) -> str:
    """The lines from the first that is not empty, with the delimiter between them."""
    if not (delimiter := step.settings.text("outputlinedelimiter")):
        return rf"regexp_replace({text}, '[\r\n]', '', 'g')"
    lines = rf"regexp_split_to_array(regexp_replace({text}, '^[\r\n]+', ''), '\r\n?|\n')"
    return f"array_to_string({lines}, {step.file.variables.sql(delimiter)})"
