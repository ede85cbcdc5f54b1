"""What every step that writes files has in common: names made from columns, and splitting."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated

from pydantic import Field

from rowmill.connectors.file_writing import PART, FileFormat, FileWriter, Naming
from rowmill.connectors.finding import given_path
from rowmill.connectors.staging import (
    STDOUT,
    claim,
)
from rowmill.model import conversion, schema, sql
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError
from rowmill.model.locations import RemotePath, location, shown
from rowmill.model.options import (
    COLUMN_PLACEHOLDER,
    NAMES_COLUMNS,
    ColumnName,
    Positive,
    unescape_braces,
)
from rowmill.model.query import Query
from rowmill.model.step import Sink, step, write_with

_LONGEST_NAME = 200
"""File systems allow 255 bytes, and a name may yet gain a group and a number."""
_WHOLE = re.compile(r"\{([^{}]+):path\}")


def as_declared(rows: Query, declared: Mapping[str, Declared]) -> Query:
    """The rows in the declared types; and in the declared order, if that covers every column."""
    targets = {
        name: (rows.column(name), conversion.column(each)) for name, each in declared.items()
    }
    rows = rows.convert(targets)
    return rows.select(list(declared)) if len(declared) == len(rows.columns) else rows


@step
class FileSink(Sink):
    path: Annotated[Path | str, NAMES_COLUMNS]
    """A file, a URL, or `-` for standard output. `{column}` in it makes a file for each value."""
    _: KW_ONLY
    columns: dict[ColumnName, Declared] = Field(default_factory=dict)
    """Types and formats by column name. A value that does not fit rejects its row."""
    rows_per_file: Positive | None = None
    """Start a new file after this many rows. Its number replaces `{part}`, or ends its name."""
    skip_empty: bool = False
    """Whether no file is written, and an earlier one stays, if there are no rows."""

    @abstractmethod
    def file_format(self, rows: Query) -> tuple[Query, FileFormat]: ...

    def write(self, rows: Query) -> None:
        root, template = _from_root(given_path(self.path))
        if self.rows_per_file and Path(self.path) == STDOUT:
            raise CheckError("standard output cannot be split by `rows_per_file`")
        # A look at the rows of a feed plans its sinks too.
        marks = {} if rows.context.writes else {name: name for name in ("group", "input", "part")}
        from_zero, in_parts = "part:0" in placeholders(template), False
        if self.rows_per_file:
            template = template if from_zero else with_placeholder(template, "part")
            marks |= {"part": PART, "part:0": PART}
        elif in_parts := "part" in placeholders(template) and not schema.find("part", rows.columns):
            marks |= {"part": PART}
        rows, path = path_of(rows, template, marks)
        rows, form = self.file_format(as_declared(rows, self.columns))
        run, name = rows.context.run, rows.context.owner.name
        if run.cluster:
            rows, form = form.ahead(rows)
        run.paths[name] = shown(self.path)
        naming = Naming(root, 0 if from_zero else 1, bool(_WHOLE.match(template)), in_parts)
        if in_parts and form.append:
            raise CheckError("`append` cannot go with {part}")
        if isinstance(path, Path):
            claim(naming.target(str(path), naming.first), run, name)
        columns = dict.fromkeys([*form.columns, *([path] if isinstance(path, str) else [])])
        writer = FileWriter(
            form, naming, path, self.rows_per_file, run, name, skip_empty=self.skip_empty
        )
        write_with(writer, rows, list(columns))


def placeholders(template: str) -> list[str]:
    return list(filter(None, COLUMN_PLACEHOLDER.findall(template)))


def with_placeholder(template: str, name: str) -> str:
    """The template, with this at the end of the file's name unless it has it already."""
    if name in placeholders(template):
        return template
    return re.sub(r"(\.\w+(\.gz)?)?$", rf"_{{{name}}}\g<0>", template, count=1)


def path_of(
    rows: Query, template: str, marks: Mapping[str, str], aliases: Mapping[str, str] = {}
) -> tuple[Query, Path | str]:
    """The path, or the column that holds each row's.

    A placeholder becomes its text in `marks`, or the value of the column that it names.
    """
    if control := re.search(r"[\x01-\x1f]", template):
        fix = "write / between folders, as \\ starts an escape within double quotes"
        raise CheckError(f"the path holds the control character {control[0]!r}; {fix}")
    fixed, pieces, complaints, end = "", [], [], 0
    if (whole := _WHOLE.match(template)) and not rows.is_endless:
        given, held = rows.text_column(whole[1]), rows.context.hidden("path")
        rows = rows.compute({held: sql.name(given)}).without([given])
        empty = sql.literal(f"column {given} names no file")
        pieces, end = [sql.name(held)], whole.end()
        complaints = [f"CASE WHEN coalesce({pieces[0]}, '') = '' THEN {empty} END"]
    template, end = with_time(template[end:], rows), 0
    for found in COLUMN_PLACEHOLDER.finditer(template):
        fixed, end = fixed + template[end : found.start()], found.end()
        if found[1] is None or found[1] in marks:
            fixed += found[0][0] if found[1] is None else marks[found[1]]
            continue
        column = aliases.get(found[1]) or rows.column(found[1])
        value = conversion.to_text(sql.name(column), rows.types[column])
        pieces += [sql.literal(fixed), value]
        complaints.append(_unfit_for_a_name(found[1] if found[1] in aliases else column, value))
        fixed = ""
    fixed += template[end:]
    if not pieces:
        return rows, Path(fixed)
    column = rows.context.hidden("path")
    rows = rows.compute({column: f"concat({', '.join(pieces)}, {sql.literal(fixed)})"})
    return rows.reject(f"coalesce({', '.join(complaints)}, {_too_long(column)})"), column


def with_time(template: str, rows: Query) -> str:
    """With the start of the run, by this machine's clock, in place of such as `{now:%Y%m%d}`."""

    def filled(found: re.Match[str]) -> str:
        if not (found[1] or "").startswith("now:") or rows.is_endless:
            return found[0]
        now = rows.context.bindings.now.astimezone()
        return now.strftime(found[1][4:].replace("%g", f"{now.microsecond // 1000:03}"))

    return COLUMN_PLACEHOLDER.sub(filled, template)


def _too_long(path: str) -> str:
    longest = f"list_max([strlen(name) for name in string_split({path}, '/')])"
    reason = f"'a name in its path would have more than {_LONGEST_NAME} bytes'"
    if_so = f"CASE WHEN {longest} > {_LONGEST_NAME} THEN {reason} END"
    return f"CASE WHEN strlen({path}) > {_LONGEST_NAME} THEN {if_so} END"


def _from_root(path: Path) -> tuple[Path, str]:
    """The server, which no row may choose and whose password SQL must not hold, and the rest."""
    if not isinstance(path, RemotePath):
        return Path(), str(path)
    root = location(unescape_braces("/".join(path.parts[:2])) + "/")
    if "{" in shown(root):
        raise CheckError("a server or a bucket cannot be made from columns")
    return root, "/".join(path.parts[2:])


def _unfit_for_a_name(column: str, value: str) -> str:
    return f"""
        CASE WHEN coalesce(regexp_matches({value}, '^\\.*$|[/\\\\\\x00-\\x1f]'), true)
        THEN {sql.literal(f"column {column}: ")} || {sql.shown(value)}
             || ' cannot be in a file name' END
    """
