"""The step that adds a checksum of some fields."""

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle import empty_text, operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Value
from rowmill.importers.kettle.operands import call
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.model import sql

_BINARY = Style(Kind.BINARY)
_ALGORITHMS = {
    "CRC32": Value("kettle_content_digest({binary}, 'crc32')::bigint", INTEGER),
    "ADLER32": Value("kettle_content_digest({binary}, 'adler32')::bigint", INTEGER),
    "MD5": Value("md5({})", TEXT),
    "SHA-1": Value("sha1({})", TEXT),
    "SHA-256": Value("sha256({})", TEXT),
    "SHA-384": Value("kettle_content_digest({binary}, 'sha384')", TEXT),
    "SHA-512": Value("kettle_content_digest({binary}, 'sha512')", TEXT),
}
_METHODS = {name: name for name in ("BYTES", "PENTAHO_STRINGS", "NATIVE_STRINGS")}


@translates("CheckSum", row_by_row=True)
def checksum(step: Draft) -> None:
    """`derive`. A Date or a BigNumber is a gap where Kettle takes it without its mask."""
    settings, emptied = step.settings, empty_text.handed_on(step)
    names = [each.text("name") for each in settings.each("fields/field")]
    fields = [step.fields[name] for name in names or operands.every_field(step.fields)]
    data = _data(step, fields)
    if step.file.is_hop:
        is_nothing = " and ".join(f"{field} is null" for field in fields)
        data = Value(f"if({is_nothing}, null, {data})", data.style)
    algorithm, form = settings.choice("checksumtype", _ALGORITHMS), _written(step)
    result = Value(algorithm.sql.format(data, binary=data.to(Kind.BINARY)), algorithm.style)
    if result.kind is Kind.STRING:
        result = Value(form.sql.format(result), form.style)
    name = step.fields.unused(operands.field_name(step, settings.text("resultfieldName")))
    step.derive({name: result}, error_code="CheckSum001")
    step.derive(emptied)


def method(settings: Settings, file: SourceFile) -> str:
    """A file that names none gets that of the release that wrote it."""
    is_old = settings.flag("oldChecksumBehaviour", default=not file.is_hop)
    default = file.switch("DEFAULT_CHECKSUM_EVALUATION_METHOD")
    return settings.choice(
        "evaluationMethod", _METHODS, default or ("PENTAHO_STRINGS" if is_old else "BYTES")
    )


def _data(step: Draft, fields: list[Value]) -> Value:
    way, separator = method(step.settings, step.file), step.settings.text("fieldSeparatorString")
    printed = operands.java_text if way != "PENTAHO_STRINGS" else lambda each: each.to(Kind.STRING)
    if way != "BYTES":
        parts = [Value(f"coalesce({printed(field)}, 'null')", TEXT) for field in fields]
    else:
        parts = [field if field.kind is Kind.BINARY else printed(field) for field in fields]
    if separator:
        parts = [each for part in parts for each in (Value(sql.literal(separator), TEXT), part)][1:]
    if all(part.kind is Kind.STRING for part in parts):
        return Value(call("concat", *parts), TEXT)
    return Value(
        " || ".join(f"coalesce({part.to(Kind.BINARY)}, ''::blob)" for part in parts), _BINARY
    )


def _written(step: Draft) -> Value:
    is_old = step.settings.flag("compatibilityMode", default=not step.file.is_hop)
    forms = {
        "string": Value("kettle_byte_list({})", TEXT),
        "hexadecimal": Value("kettle_old_hex({})" if is_old else "{}", TEXT),
        "binary": Value("from_hex({})", _BINARY),
    }
    return step.settings.choice("resultType", forms, "string")
