"""Files by the name that the project gives them, or in the format that their own name implies."""

import re
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, Any

from rowmill.model import templates
from rowmill.model.configured import option_model, positional_options
from rowmill.model.errors import CheckError, unknown
from rowmill.model.locations import is_remote, location, shown
from rowmill.model.options import NAMES_COLUMNS, Means, OptionError, pasted_as_text
from rowmill.model.query import Query, StepContext
from rowmill.model.step import STEPS, Sink, Source, Step, step

_SUFFIXES = {
    "csv": "csv tsv tab psv txt dat",
    "json": "json jsonl ndjson",
    "excel": "xlsx xlsm xlsb xls ods",
    "xml": "xml",
    "parquet": "parquet pq",
}
_DELIMITERS = {"tsv": "\t", "tab": "\t", "psv": "|"}


def _suffix(path: Path | str) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", str(path))).suffix.lower().removeprefix(".")


def format_of(path: Path | str) -> str | None:
    return next((name for name, known in _SUFFIXES.items() if _suffix(path) in known.split()), None)


def file_step(verb: str, options: dict[str, Any]) -> Step:
    """The step that reads or writes a definition. Options of the other direction are left out."""
    options = dict(options)
    name = options.pop("format", None) or format_of(options.get("path", ""))
    if name is None:
        raise CheckError(f"the format of {shown(options.get('path', ''))} is unknown; set `format`")
    cls = STEPS.get(f"{verb}_{name}")
    if cls is None or not _has_path(cls):
        kinds = (kind for kind in STEPS if kind.startswith(f"{verb}_") and _has_path(STEPS[kind]))
        raise CheckError(unknown("format", name, [k.removeprefix(f"{verb}_") for k in kinds]))
    opposite = STEPS.get(f"{'write' if verb == 'read' else 'read'}_{name}", cls)
    foreign = set(option_model(opposite).model_fields) - set(option_model(cls).model_fields)
    if name == "csv" and (delimiter := _DELIMITERS.get(_suffix(options.get("path", "")))):
        options.setdefault("delimiter", delimiter)
    return cls.from_options({key: value for key, value in options.items() if key not in foreign})


def _has_path(cls: type[Step]) -> bool:
    return positional_options(cls)[:1] == ["path"]


def _defined(verb: str, file: Path | str, path: Path | str | None, context: StepContext) -> Any:
    project = context.run.project
    if str(file) not in project.files and (format_of(file) or is_remote(file)):
        return file_step(verb, {"path": path or file})
    options = options_of(str(file), path, context, writes=verb == "write")
    try:
        return file_step(verb, options)
    except OptionError as error:
        where = project.files[str(file)].where
        raise CheckError(f"in the definition at {where}: {error.cause}") from None


def options_of(
    name: str, path: Path | str | None, context: StepContext, *, writes: bool = False
) -> dict[str, Any]:
    """A definition with its parameters filled in, and perhaps with another path."""
    project = context.run.project
    if name not in project.files:
        raise CheckError(unknown("file definition", name, project.files))
    params = {
        key: value.absolute() if isinstance(value, Path) else value
        for key, value in {**project.params, **context.bindings.params}.items()
    }
    written = project.files[name].options
    given = {key: value for key, value in written.items() if key != "path" or not path}
    options: dict[str, Any] = templates.fill(given, params, context.run.secrets)
    if writes and "path" in options:
        options["path"] = pasted_as_text(options["path"])
    if path or "path" in options:
        options["path"] = path or project.folder / location(options["path"])
    return options


@step
class Read(Source):
    """Read a file that the project file defines, or any file by the ending of its name.

    >>> _ = Path("n.csv").write_text("n\\n1\\n")
    >>> show(Read("n.csv"))
    n
    1
    """

    file: Annotated[Path | str, Means("definition")]
    """The name of a definition, or a path."""
    _: KW_ONLY
    path: Path | str | None = None
    """Another file to read with that definition."""

    def read(self, context: StepContext) -> Query:
        source: Source = _defined("read", self.file, self.path, context)
        return source.read(context)


@step
class Write(Sink):
    """Write a file that the project file defines, or any file by the ending of its name.

    >>> _ = run(Rows(n=[1]) >> Write("n.jsonl"))
    >>> Path("n.jsonl").read_text()
    '{"n":1}\\n'
    """

    file: Annotated[Path | str, NAMES_COLUMNS, Means("definition")]
    """The name of a definition, or a path."""
    _: KW_ONLY
    path: Annotated[Path | str | None, NAMES_COLUMNS] = None
    """Another file to write with that definition."""

    def sink(self, context: StepContext) -> Sink:
        """The step that it stands for."""
        sink: Sink = _defined("write", self.file, self.path, context)
        return sink

    def write(self, rows: Query) -> None:
        self.sink(rows.context).write(rows)
