"""Steps that read delimited text, or text of fixed width."""

import codecs
from base64 import b64decode
from dataclasses import replace
from itertools import accumulate
from typing import Any

from rowmill.dialects.kettle_values import MOMENTS
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, TEXT, Fields, Value
from rowmill.importers.kettle.file_names import encoding_of, file_name
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import file_lists, input_fields
from rowmill.importers.kettle.steps.file_lists import FILE, FILE_FIELDS, NamesFrom
from rowmill.importers.kettle.steps.input_fields import Form, InputField
from rowmill.importers.kettle.variables import marked_names
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_LINE, _STOPPED = "line_of_file", "is_past_last_line"
_TUNING = ("buffer_size", "lazy_conversion", "add_filename_result", "add_to_result_filenames")


def _encoding(step: Draft) -> str:
    return encoding_of(step.file, step.settings.text("encoding"))


def _delimited(step: Draft, fields: list[InputField]) -> dict[str, Any]:
    marks = {"delimiter": step.option("separator"), "quote": step.option("enclosure")}
    names = [field.name for field in fields]
    return {**marks, "fields": names, "encoding": _encoding(step), "guess": False}


def _check_copies(step: Draft) -> None:
    """Copies share a file out only if they run in parallel."""
    has_copies = step.settings.text("copies", "1").strip() != "1"
    is_shared = step.settings.flag("parallel") and not step.settings.text("rownum_field")
    if has_copies and not is_shared and not step.has_input:
        raise Untranslatable("each of its copies would give other rows than a single one")


@translates("CsvInput", "CSVInput", row_by_row=True)
def csv_input(step: Draft) -> None:
    """`read_csv` and `derive`"""
    settings, fields = step.settings, input_fields.input_fields(step)
    _check_copies(step)
    settings.ignore(*_TUNING, "format", "filename", "filename_field", "include_filename")
    # With line breaks allowed in fields, a short line would run on into the next.
    options = _delimited(step, fields) | {"pad": not settings.flag("newline_possible")}
    options |= {"header": settings.flag("header"), "skip_blank": "lines"}
    tags = {"filename_field[../include_filename='Y']": "given", "rownum_field": file_lists.ROW}
    source: NamesFrom | str
    if step.has_input:
        source = NamesFrom(step.option("filename_field"))
        tags["rownum_field"] = file_lists.ROW_IN_FILE
    else:
        source = _only_file(step)
    extras = file_lists.extra_fields(step, tags)
    file_lists.read_files(step, "read_csv", options, input_fields.as_texts(fields), source, extras)
    file_lists.add_file_fields(step, extras)
    forms = {field.name: input_fields.plain_form(step, field) for field in fields}
    if step.has_error_hop:
        faults = input_fields.convert_leniently(step, forms, listing=True)
        input_fields.send_faults_on(step, faults, "CSVINPUT001")
    else:
        input_fields.convert(step, forms)


def _only_file(step: Draft) -> str:
    if not (name := step.settings.text("filename").strip()):
        raise Untranslatable("it names no file")
    return file_name(step.file, name)


@translates("FixedInput", row_by_row=True)
def fixed_input(step: Draft) -> None:
    """`read_lines` and `derive`. Records without line feeds are a gap."""
    settings, fields = step.settings, input_fields.input_fields(step)
    _check_copies(step)
    settings.ignore(*_TUNING, "line_width", "file_type")
    if not settings.flag("line_feed"):
        raise Untranslatable("its records have no line feeds")
    options = {"column": _LINE, "encoding": _encoding(step), "skip": int(settings.flag("header"))}
    step.add("read_lines", {"path": _only_file(step), **options}, Fields({_LINE: TEXT}))
    widths = [field.settings.number("width", 0) for field in fields]
    in_bytes = _is_utf8(step)
    size = f"{'strlen' if in_bytes else 'length'}({_LINE})"
    message = f"a line is not {sum(widths)} bytes long"
    # The last field may take in the line end, which trimming then removes.
    least = sum(widths) - (fields[-1].style.trim in ("right", "both"))
    step.add("abort", {"message": message, "when": f"{size} not between {least} and {sum(widths)}"})
    places = zip(fields, accumulate(widths, initial=0), widths, strict=False)
    _cut(step, {field.name: _piece(start, width, in_bytes) for field, start, width in places})
    input_fields.convert(step, {f.name: input_fields.plain_form(step, f) for f in fields})


def _is_utf8(step: Draft) -> bool:
    """For widths in bytes. The only other encodings taken have one byte for each character."""
    name = _encoding(step)
    known = "" if marked_names(name) else codecs.lookup(name).name
    if known != "utf-8" and not known.startswith(("ascii", "iso8859", "cp125", "cp85", "cp437")):
        raise Untranslatable("its widths count bytes of an encoding that is not supported")
    return known == "utf-8"


def _piece(start: int, width: int, in_bytes: bool) -> str:
    if start < 0 or width < 0:
        raise Untranslatable("a field has no position or no length")
    if in_bytes:
        return f"decode(encode({_LINE})[{start + 1}:{start + width}])"
    return f"substr({_LINE}, {start + 1}, {width})"


def _cut(step: Draft, pieces: dict[str, str]) -> None:
    step.derive({name: Value(piece, TEXT) for name, piece in pieces.items()})
    step.drop([_LINE])


@translates("TextFileInput", "TextFileInput2", "OldTextFileInput")
def text_file_input(step: Draft) -> None:
    """`read_csv` or `read_lines`, and `derive`. Wrapped lines, pages and error files are gaps."""
    settings, names_from = step.settings, file_lists.accepted_names(step)
    settings.ignore("format", "enclosure_breaks", "nr_wraps", "nr_lines_per_page", "include")
    settings.ignore("nr_lines_doc_header", "nr_headerlines", "nr_footerlines", "length")
    fields = [_dated(settings, field) for field in input_fields.input_fields(step)]
    is_lenient = input_fields.ignores_errors(step)
    tags = {"include_field[../include='Y']": "path", **file_lists.numbering(step, "rownumByFile")}
    extras = file_lists.extra_fields(step, tags | FILE_FIELDS)
    above, below = (
        max(settings.number(f"nr_{end}lines", 1), 1) * settings.flag(end)
        for end in ("header", "footer")
    )
    options: dict[str, Any] = {"missing": "ignore"} if is_lenient else {}
    is_fixed = settings.choice("file/type|file_type", {"CSV": False, "Fixed": True}, "CSV")
    escapes = step.option("escapechar") not in ("", step.option("enclosure"))
    if is_fixed or escapes or settings.text("filters/filter/filter_string"):
        options |= {"column": _LINE, "encoding": _encoding(step), "skip": above, "footer": below}
        needs = {**extras, "": "path"} if _stops(settings) else extras
        file_lists.read_files(step, "read_lines", options, Fields({_LINE: TEXT}), names_from, needs)
        _filter_lines(step)
        _cut(step, _fixed_pieces(step, fields) if is_fixed else _split_pieces(step, fields))
    else:
        options |= _delimited(step, fields) | {"header": "ignore" if above else False, "pad": True}
        options |= {"skip": max(above - 1, 0) or None, "footer": below or None}
        options["skip_blank"] = "lines" if settings.flag("noempty") else False
        texts = input_fields.as_texts(fields)
        file_lists.read_files(step, "read_csv", options, texts, names_from, extras)
    settings.ignore("filters", "separator", "fields/field/position")
    input_fields.limit(step, above)
    _convert(step, fields, is_lenient)
    input_fields.repeat(step, fields)
    file_lists.add_file_fields(step, extras)


def _dated(settings: Settings, field: InputField) -> InputField:
    lenient, locale = (
        settings.flag("date_format_lenient", True),
        settings.text("date_format_locale"),
    )
    if field.style.kind not in MOMENTS:
        return field
    return replace(field, style=replace(field.style, lenient=lenient, locale=locale))


def _fixed_pieces(step: Draft, fields: list[InputField]) -> dict[str, str]:
    settings = step.settings
    in_bytes = settings.text("length") == "Bytes" and settings.text("encoding") and _is_utf8(step)
    return {
        field.name: _piece(field.settings.number("position"), field.style.length, bool(in_bytes))
        for field in fields
    }


def _split_pieces(step: Draft, fields: list[InputField]) -> dict[str, str]:
    texts = map(step.settings.text, ("separator", "enclosure", "escapechar"))
    marks = ", ".join(map(step.file.variables.sql, texts))
    step.derive({_LINE: Value(f"kettle_line_fields({_LINE}, {marks})")})
    return {field.name: f"{_LINE}[{number}]" for number, field in enumerate(fields, 1)}


def _stops(settings: Settings) -> bool:
    return settings.has("filters/filter[filter_is_last_line='Y' and not(filter_is_positive='Y')]")


def _filter_lines(step: Draft) -> None:
    """A line must match no filter that is negative, and one that is positive if there are any."""
    settings, wanted, stopping = step.settings, [], []
    tests = [f"{_LINE} <> ''"] * settings.flag("noempty")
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
        return f"contains({_LINE}, {text})"
    return f"starts_with(lower({_LINE}[{position + 1}:]), lower({text}))"


def _convert(step: Draft, fields: list[InputField], is_lenient: bool) -> None:
    settings, forms = step.settings, {field.name: _form(step, field) for field in fields}
    names = [settings.text(f"error_{each}_field") for each in ("count", "fields", "text")]
    if not is_lenient:
        input_fields.convert(step, forms)
        return
    skips = settings.flag("error_line_skipped")
    faults = input_fields.convert_leniently(step, forms, listing=skips or any(names))
    if skips:
        step.add("filter", {"condition": f"len({faults}) = 0"})
    count, reason, listed = input_fields.described(faults, "chr(9)")
    step.derive({n: value for n, value in zip(names, (count, listed, reason), strict=True) if n})
    step.drop([faults.sql] * (skips or any(names)))


def _form(step: Draft, field: InputField) -> Form:
    """The text for null matches in any case, and with spaces after it. With none, spaces do."""
    null = field.settings.text("nullif|null_string")
    default = field.settings.text("ifnull|if_null_value")
    converted = input_fields.plain_form(step, field)

    def form(text: str) -> Value:
        bare = f"rtrim({text}, ' ')"
        same = f"lower({bare})" if null.lower() != null.upper() else bare
        is_null = f"{same} = {sql.literal(null.lower().rstrip(' '))}"
        if default:
            is_unset = f"coalesce({text}, '') = '' or {is_null}"
            return converted(f"if({is_unset}, {sql.literal(default)}, {text})")
        is_needed = null or (field.is_text and field.style.trim == "none")
        return converted(f"if({is_null}, null, {text})" if is_needed else text)

    return form
