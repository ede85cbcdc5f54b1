"""The step that writes delimited text, or text of fixed width."""

from dataclasses import replace
from typing import Any

from rowmill.dialects.kettle_files import as_written
from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle import hops, operands
from rowmill.importers.kettle.connections import Dialect
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import TEXT, Value, style_of
from rowmill.importers.kettle.file_names import encoding_of, file_name
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import file_lists, input_fields, output_files
from rowmill.importers.kettle.steps.input_fields import Form
from rowmill.importers.marks import marked_names
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.options import escape_braces

_TARGET = "path_of_file"
_WITHOUT_WIDTHS = {"", "sqlite", "duckdb"}
_LINE_ENDS = {"DOS": "\r\n", "UNIX": "\n", "CR": "\r", "None": "", "": "\n"}


@translates("TextFileOutput")
def text_file_output(step: Draft) -> None:
    """`write_csv`. Zip, commands and servlets are gaps."""
    main = step.stream
    listed = output_files.listed_fields(step)
    if not listed:
        _require_known_widths(step)
    options = _file_options(step)
    options |= _quoting(step, list(listed or step.fields))
    options["footer_text"] = _footer(step, list(listed), options)
    target = [_TARGET] * (_TARGET in step.fields)
    if listed:
        step.select([*listed, *target])
        step.rename({name: name for name in listed})
    known = [name for name in step.fields if name not in target]
    input_fields.convert(step, {name: _form(step, name, listed.get(name)) for name in known})
    if step.fields.is_open:
        others = {
            "expression": _form(step, None, None)("value").sql,
            "but": [*known, *target] or None,
        }
        step.add("derive_each", others)
    output_files.add_sink(step, "write_csv", options, main)


def _require_known_widths(step: Draft) -> None:
    """With no list of fields, Kettle pads a query's text to the width of its column."""
    is_known = not step.fields.is_open and all(step.fields[name].kind for name in step.fields)
    names = (each.text("connection") for each in hops.before(step.file, [step.name]))
    kinds = {Dialect.of(step.file, name).kind for name in names if name}
    if kinds - _WITHOUT_WIDTHS and not (is_known or step.settings.flag("file/fast_dump")):
        raise Untranslatable("it lists no fields, so would pad a query's text to its width")


def _file_options(step: Draft) -> dict[str, Any]:
    settings, field = step.settings, step.settings.text("fileNameField")
    in_field, rows = settings.flag("fileNameInField"), _rows_per_file(step)
    if in_field and rows:
        raise Untranslatable("it both splits its files and takes their names from a field")
    if in_field:
        step.derive({_TARGET: file_lists.path_in(step, field)})
    path = output_files.path(step, split=bool(rows), column=_TARGET if in_field else None)
    packed = settings.choice("compression", {"": "", "None": "", "GZip": ".gz"})
    if not packed and path.lower().endswith(".gz"):
        raise Untranslatable("its file is named .gz but not packed")
    return {
        "path": path + packed,
        "header": settings.flag("header") and (step.file.is_hop or "if rows"),
        "encoding": encoding_of(step.file, settings.text("encoding")),
        "line_end": settings.choice("format", _LINE_ENDS),
        "append": settings.flag("file/append"),
        "rows_per_file": rows,
        "skip_empty": settings.flag("file/do_not_open_new_file_init") and not in_field,
    }


def _rows_per_file(step: Draft) -> int | str | None:
    """Kettle counts the header and the footer among a file's lines."""
    lines, settings = step.count("file/splitevery", 0), step.settings
    others = settings.flag("header") + settings.flag("footer")
    if isinstance(lines, str) and not others:
        return lines
    if isinstance(lines, str) or 0 < lines <= others:
        raise Untranslatable("it splits its files after a number of lines that is not supported")
    return lines - others if lines > 0 else None


def _quoting(step: Draft, names: list[str]) -> dict[str, Any]:
    """A line break is never a reason for quotes. Hop forces them only on text."""
    settings, quote = step.settings, step.option("enclosure")
    is_forced = settings.flag("enclosure_forced") & (not settings.flag("file/pad")) & bool(quote)
    fixes = not settings.flag("enclosure_fix_disabled", default=True) and bool(quote)
    forced: bool | list[str] = is_forced
    if is_forced and step.file.is_hop and (settings.has("fields/field") or not step.fields.is_open):
        forced = [name for name in names if _is_text(step, name)]
    return {
        "delimiter": step.option("separator"),
        "quote": quote if is_forced or fixes else None,
        "quote_all": forced,
        "quote_if": "marks" if fixes else "never",
    }


def _is_text(step: Draft, name: str) -> bool:
    listed = output_files.listed_fields(step).get(name)
    return (step.fields[name].kind or (listed and style_of(listed).kind)) in (Kind.STRING, None)


def _footer(step: Draft, listed: list[str], options: dict[str, Any]) -> str:
    """The names once more, and then the line that ends the last file."""
    last = step.option("endedLine") if step.settings.text("endedLine").strip() else ""
    if last and (options["rows_per_file"] or _TARGET in step.fields):
        raise Untranslatable("only the last of its files has an ending line")
    if not step.settings.flag("footer"):
        return last
    names = listed or list(step.fields)
    marks = [mark for mark in (options["delimiter"], options["quote"]) if mark]
    is_plain = not any(mark in name for mark in marks for name in names)
    is_plain &= not options["quote_all"] and not marked_names(options["quote"] or "")
    if not is_plain or _TARGET in step.fields or (step.fields.is_open and not listed):
        raise Untranslatable("its footer is not supported")
    return str(options["delimiter"].join(names) + options["line_end"] + last)


def _form(step: Draft, name: str | None, listed: Settings | None) -> Form:
    style = step.fields[name].style if name else Style()
    is_dump = step.settings.flag("file/fast_dump")
    if listed:
        own = style_of(listed)
        masked = own if own.mask else style
        own = replace(own, mask=masked.mask, words=masked.words)
        style = replace(own, kind=style.kind, locale=style.locale, zone=style.zone)
    null = listed.text("nullif") if listed else ""

    def form(value: str) -> Value:
        text = _dumped(value, style) if is_dump else as_written(value, style)
        return Value(f"if({value} is null, {sql.literal(null)}, {text})" if null else text, TEXT)

    return form


def _dumped(value: str, style: Style) -> str:
    if style.kind is Kind.DATE:
        return Value(value, Style(Kind.DATE, mask="EEE MMM dd HH:mm:ss z yyyy")).to(Kind.STRING).sql
    return value if style.kind is Kind.STRING else f"java_text({value})"


@translates("BeamOutput")
def beam_output(step: Draft) -> None:
    """`write_csv`, as one shard. A file definition and windows are gaps."""
    folder, prefix, suffix = map(
        step.settings.text, ("output_location", "file_prefix", "file_suffix")
    )
    if not folder.strip():
        raise Untranslatable("it names no file")
    path = file_name(step.file, f"{folder.removesuffix('/')}/{prefix}-00000-of-00001{suffix}")
    main, fields = step.stream, operands.every_field(step.fields)
    step.derive({name: _beam_cell(step.fields[name]) for name in fields})
    options = {"path": escape_braces(path), "header": False, "quote": "", "quote_if": "never"}
    output_files.add_sink(step, "write_csv", options, main)


def _beam_cell(field: Value) -> Value:
    """Only a quote is a reason for quotes, and it is not doubled."""
    text = field.to(Kind.STRING)
    if field.kind not in (Kind.STRING, None):
        return text
    return Value(f"""if(contains({text}, '"'), '"' || {text} || '"', {text})""", TEXT)
