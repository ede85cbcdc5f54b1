"""Steps that read delimited text, or text of fixed width."""

import codecs
from dataclasses import replace
from itertools import accumulate
from typing import Any

from rowmill.dialects.kettle_values import MOMENTS
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import TEXT, Fields, Value
from rowmill.importers.kettle.file_names import encoding_of, file_to_read
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import file_lists, input_fields, text_lines
from rowmill.importers.kettle.steps.file_lists import FILE_FIELDS, NamesFrom
from rowmill.importers.kettle.steps.input_fields import Form, InputField
from rowmill.importers.kettle.steps.text_lines import LINE
from rowmill.importers.marks import marked_names
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_TUNING = (
    *("buffer_size", "lazy_conversion", "chunk_size", "read_ahead_blocks"),
    *("add_filename_result", "add_to_result_filenames"),
)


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
    return file_to_read(step.file, name)


@translates("FixedInput", row_by_row=True)
def fixed_input(step: Draft) -> None:
    """`read_lines` and `derive`. Records without line feeds are a gap."""
    settings, fields = step.settings, input_fields.input_fields(step)
    _check_copies(step)
    settings.ignore(*_TUNING, "line_width", "file_type")
    if not settings.flag("line_feed"):
        raise Untranslatable("its records have no line feeds")
    options = {"column": LINE, "encoding": _encoding(step), "skip": int(settings.flag("header"))}
    step.add("read_lines", {"path": _only_file(step), **options}, Fields({LINE: TEXT}))
    widths = [field.settings.number("width", 0) for field in fields]
    in_bytes = _is_utf8(step)
    size = f"{'strlen' if in_bytes else 'length'}({LINE})"
    message = f"a line is not {sum(widths)} bytes long"
    # The last field may take in the line end, which trimming then removes.
    least = sum(widths) - (fields[-1].style.trim in ("right", "both"))
    step.add(
        "abort", {"message": message, "condition": f"{size} not between {least} and {sum(widths)}"}
    )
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
        return f"decode(encode({LINE})[{start + 1}:{start + width}])"
    return f"substr({LINE}, {start + 1}, {width})"


def _cut(step: Draft, pieces: dict[str, str]) -> None:
    step.derive({name: Value(piece, TEXT) for name, piece in pieces.items()})
    step.drop([LINE])


@translates("TextFileInput", "TextFileInput2", "OldTextFileInput", row_by_row=True)
def text_file_input(step: Draft) -> None:
    """`read_csv` or `read_lines`, and `derive`. Wrapped lines, pages and error files are gaps."""
    settings, names_from = step.settings, file_lists.accepted_names(step)
    _check_copies(step)
    if settings.flag("rownum") or settings.number("limit") > 0 or settings.has("*/*[repeat='Y']"):
        operands.require_one_copy(step)
    settings.ignore(*_TUNING, "format", "enclosure_breaks", "nr_wraps", "nr_lines_per_page")
    settings.ignore("nr_lines_doc_header", "nr_headerlines", "nr_footerlines", "length", "include")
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
        if _tells_null_from_empty(step):
            raise Untranslatable(
                "it tells null from empty text in lines that it escapes or filters"
            )
        options |= {"column": LINE, "encoding": _encoding(step), "skip": above, "footer": below}
        joins = not is_fixed and settings.flag("enclosure_breaks") and settings.text("enclosure")
        needs = {**extras, "": "path"} if joins or text_lines.stops(settings) else extras
        file_lists.read_files(step, "read_lines", options, Fields({LINE: TEXT}), names_from, needs)
        if joins:
            text_lines.join_quoted_breaks(step)
        text_lines.filter_lines(step)
        _cut(step, _fixed_pieces(step, fields) if is_fixed else _split_pieces(step, fields))
    else:
        options |= _delimited(step, fields) | {"header": "ignore" if above else False, "pad": True}
        options |= {"skip": max(above - 1, 0) or None, "footer": below or None}
        options["skip_blank"] = "lines" if settings.flag("noempty") else False
        texts = input_fields.as_texts(fields)
        file_lists.read_files(step, "read_csv", options, texts, names_from, extras)
    settings.ignore("filters", "separator", "fields/field/position")
    if settings.number("limit") > 0 and file_lists.may_be_several(step):
        raise Untranslatable("it has a limit, past which each further file would give one row")
    input_fields.limit(step, above)
    _convert(step, fields, is_lenient)
    input_fields.repeat(step, fields)
    file_lists.add_file_fields(step, extras)


def _tells_null_from_empty(step: Draft) -> bool:
    return step.settings.flag("null_if_not_enclosed") and step.file.keeps_empty_text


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
    step.derive({LINE: Value(f"kettle_line_fields({LINE}, {marks})")})
    return {field.name: f"{LINE}[{number}]" for number, field in enumerate(fields, 1)}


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
        if _tells_null_from_empty(step) and field.is_text:
            return field.read(f"if({is_null}, null, {text})" if null else text)
        is_needed = null or (field.is_text and field.style.trim == "none")
        return converted(f"if({is_null}, null, {text})" if is_needed else text)

    return form
