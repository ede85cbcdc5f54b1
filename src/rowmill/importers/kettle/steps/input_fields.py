"""The fields that a step reads from files, and what becomes of a value that does not fit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from rowmill.dialects.kettle_values import Kind, Style, trimmed
from rowmill.importers.kettle.draft import ERROR_FIELDS, Draft
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Value, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import schema_definitions
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

Form = Callable[[str], Value]
"""Given an expression for a field as it is, what it is to be."""

_FAULTS = "unfit_fields"
_ALIKE = 3
"""From how many fields with one form `derive_each` is shorter."""


@dataclass(frozen=True)
class InputField:
    name: str
    style: Style
    settings: Settings

    def read(self, text: str) -> Value:
        """The text, trimmed, as a value of the field."""
        return (
            Value(text, TEXT).read_as(self.style)
            if not self.is_text
            else Value(trimmed(text, self.style.trim), self.style)
        )

    @property
    def is_text(self) -> bool:
        return self.style.kind is Kind.STRING


def input_fields(step: Draft, before: Fields | None = None) -> list[InputField]:
    found, taken = [], before or Fields()
    for each in schema_definitions.fields_to_read(step):
        style = style_of(each)
        name = taken.unused(each.text("name").removeprefix("\ufeff"))
        found.append(InputField(name, replace(style, kind=style.kind or Kind.STRING), each))
        taken = taken.plus({name: TEXT})
    if not found:
        raise Untranslatable("it has no fields")
    return found


def as_texts(fields: Iterable[InputField]) -> Fields:
    return Fields({field.name: TEXT for field in fields})


def plain_form(step: Draft, field: InputField) -> Form:
    """For a step that only trims and converts."""

    def form(text: str) -> Value:
        is_kept = field.is_text and step.file.keeps_empty_text
        return step.or_null(field.read(f"coalesce({text}, '')" if is_kept else text))

    return form


def convert(step: Draft, forms: Mapping[str, Form]) -> None:
    """Replace each field. Those that have the same form share a step."""
    alike: dict[str, list[str]] = {}
    for name, form in forms.items():
        alike.setdefault(form("value").sql, []).append(name)
    values = {name: form(quoted(name)) for name, form in forms.items()}
    for expression, names in alike.items():
        if len(names) >= _ALIKE and expression != "value":
            is_all = not step.fields.is_open and len(names) == len(step.fields.styles)
            step.add(
                "derive_each", {"expression": expression, "columns": None if is_all else names}
            )
            values |= {name: Value(quoted(name), values[name].style) for name in names}
    step.derive(values)


def convert_leniently(step: Draft, forms: Mapping[str, Form], *, listing: bool) -> Value:
    """A value that does not fit becomes null. If `listing`, a working field names all such."""
    may_fail = [name for name, form in forms.items() if form("value").kind is not Kind.STRING]
    if listing:
        tests = [
            f"CASE WHEN try([{forms[name](quoted(name))}]) IS NULL THEN {sql.literal(name)} END"
            for name in may_fail
        ]
        faults = f"list_filter([{', '.join(tests)}]::text[], lambda name: name IS NOT NULL)"
        step.derive({_FAULTS: Value(faults)})
    convert(step, {**forms, **{name: _tried(forms[name]) for name in may_fail}})
    return Value(_FAULTS)


def _tried(form: Form) -> Form:
    return lambda given: Value(f"try({form(given)})", form(given).style)


def described(faults: Value, between: str) -> list[Value]:
    """How many fields did not fit, why, and which."""
    listed = f"nullif(array_to_string({faults}, {between}), '')"
    reason = f"'cannot convert ' || nullif(array_to_string({faults}, ', '), '')"
    return [Value(f"len({faults})", INTEGER), Value(reason, TEXT), Value(listed, TEXT)]


def send_faults_on(step: Draft, faults: Value, code: str) -> None:
    """The rows that `convert_leniently` found fault with go down the error hop."""
    main = step.add("filter", {"condition": f"len({faults}) = 0"})
    step.stream = main.port("otherwise")
    values = [*described(faults, "', '"), Value(sql.literal(code), TEXT)]
    step.derive(dict(zip(ERROR_FIELDS, values, strict=True)))
    step.drop([faults.sql])
    step.errors, step.stream = step.stream, main
    step.drop([faults.sql])


def repeat(step: Draft, fields: Iterable[InputField], by: list[str] | None = None) -> None:
    """Fill the nulls of the fields that repeat from the rows above."""
    names = [field.name for field in fields if field.settings.flag("repeat")]
    if columns := {n: f"last({quoted(n)}) filter ({quoted(n)} is not null)" for n in names}:
        step.add("window", {"columns": columns, "by": by, "frame": "running"})


def limit(step: Draft, fewer: int = 0) -> None:
    """Some steps stop `fewer` rows short of their limit, but give at least one."""
    if (most := step.settings.number("limit", 0)) > 0:
        step.add("limit", {"count": max(most - fewer, 1)})


def ignores_errors(step: Draft) -> bool:
    """Reads the tags of "Error handling" that count only if errors are ignored."""
    settings, reports = step.settings, ("bad_line", "error_line", "line_number")
    settings.ignore(*(f"{each}_files_extension" for each in reports))
    settings.ignore("file_error_field", "file_error_message_field")
    if not settings.flag("error_ignored"):
        settings.ignore(*(f"{each}_files_destination_directory" for each in reports))
        settings.ignore("error_line_skipped", "skip_bad_files")
    return settings.flag("error_ignored")
