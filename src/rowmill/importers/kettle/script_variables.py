"""The variables that scripts read."""

from rowmill.files.entries import marker
from rowmill.importers.kettle.script_reading import ScriptReading
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import names_in
from rowmill.importers.translated import Untranslatable

_READERS = ("getVariable", "getEnvironmentVar", ".getVariable")
_EXPANDERS = (".environmentSubstitute", ".resolve")
_NAMERS = {"getTransformationName", "getPipelineName", "_TransformationName_", "_PipelineName_"}


def read_variables(reading: ScriptReading, file: SourceFile) -> dict[str, str]:
    """Make parameters of them. Gives, for the option `params`, those that are Kettle's own."""
    names = set(_constants(reading, *_READERS))
    for text in _constants(reading, *_EXPANDERS):
        names.update(names_in(text))
    if reading.names.read & _NAMERS or reading.calls(".getJobname", ".getWorkflowName"):
        names.add(f"Internal.{'Job' if file.is_job else 'Transformation'}.Name")
    variables, params = file.variables, {}
    for name in sorted(names):
        if name in variables.fixed:
            params[name] = variables.fixed[name]
        elif (parameter := variables.use(name)) != name:
            params[name] = f"file://{marker(parameter)}"  # Kettle gives its folders as URLs.
    return params


def _constants(reading: ScriptReading, *callees: str) -> set[str]:
    found = [reading.choices(given[0]) for given in reading.calls(*callees) if given]
    if None in found:
        raise Untranslatable("the script reads a variable whose name only a run can tell")
    return {each for choices in found for each in choices or ()}
