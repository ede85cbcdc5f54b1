"""What Java asks of the machine."""

from rowmill.importers.java.methods import method
from rowmill.importers.java.values import STRING, Value, constant
from rowmill.importers.translated import Untranslatable

_SEPARATORS = {"file.separator": "/", "line.separator": "\n", "path.separator": ":"}
_PROPERTIES = {
    "java.io.tmpdir": "host_temporary_folder()",
    "user.home": "host_variable('HOME')",
    "user.name": "host_variable('USER')",
    "user.dir": "host_working_folder()",
}


@method("System.getenv(String)")
def environment_variable(name: Value) -> Value:
    if name.template is None:
        raise Untranslatable("an environment variable that a row names is not supported")
    return Value(f"host_variable({name.sql})", STRING)


@method("System.lineSeparator()")
def line_separator() -> Value:
    return constant("\n", STRING)


@method("System.getProperty(String)")
def system_property(name: Value) -> Value:
    if name.constant in _SEPARATORS:
        return constant(_SEPARATORS[name.constant], STRING)
    if name.constant not in _PROPERTIES:
        kind = "a system property is not supported"
        raise Untranslatable(f"the system property {name.sql} is not supported", kind)
    return Value(_PROPERTIES[name.constant], STRING)
