"""What the sources of feeds share: their options, and how they enter a plan."""

import os
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import KW_ONLY
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import pyarrow as pa
from pydantic import Field

from rowmill.connectors.definitions import format_of, options_of
from rowmill.connectors.delimited import Delimiter, Mark, Quote
from rowmill.connectors.file_source import FileName
from rowmill.feeds.decoding import LINE, TEXT_AS_READ, Decoder
from rowmill.feeds.grouping import ONLY_GROUP, Grouping
from rowmill.model import batches, schema, sql
from rowmill.model.code import Code
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError
from rowmill.model.locations import is_remote
from rowmill.model.operations import Part, Reader
from rowmill.model.options import Duration, Encoding, Expression, Means, Names, Positive, each
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN, RECORD
from rowmill.model.state import digest
from rowmill.model.step import Source, step
from rowmill.steps.remembering import with_arrival

if TYPE_CHECKING:
    from rowmill.feeds.intake import Intake, Reading

GroupName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]
_OF_THE_FORMAT = (
    *("columns", "format", "delimiter", "quote", "nulls", "encoding", "pad", "widths"),
    *("layouts", "layout_field", "header", "skip", "footer", "trim"),
)


@step
class FeedSource(Source):
    """A source that never ends, and so makes its flow a feed."""

    never_ends: ClassVar[bool] = True
    wording: ClassVar[str] = "line"
    """What messages call a record's number."""
    judges: ClassVar[bool] = False
    """Whether its inputs end, so that each can be judged whole by `max_rejects`."""

    _: KW_ONLY
    state: Path | str | None = None
    """The folder for all that the feed remembers. By default one in the project's `.rowmill`."""
    columns: dict[str, Declared] = Field(default_factory=dict)
    """The columns of a record and their types, in order. A feed guesses none."""
    format: Literal["csv", "json", "fixed_width"] | None = None
    """How records are written. JSON is an object to a line or a message."""
    definition: Annotated[str | None, Means("definition")] = None
    """A file definition of the project, for the columns and the options of the format."""
    delimiter: Delimiter | None = None
    """What stands between fields. By default the one that a header uses, or else a comma."""
    quote: Quote = '"'
    """The mark around a field that holds a delimiter or a line break; `''` if there is none."""
    nulls: Names = Field(default_factory=list)
    """The texts that mean null, such as `NA`. An empty field always does."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    trim: bool | None = None
    """Whether the spaces around text are dropped. By default, as a flow's reader does."""
    pad: bool = False
    """Whether a record with too few fields is filled with nulls instead of rejected."""
    widths: dict[str, Positive] = Field(default_factory=dict)
    """For fixed width: the number of characters of each column, in order."""
    layouts: dict[Mark, list[str]] = Field(default_factory=dict)
    """For several kinds of record: the fields of each, by its mark. Undeclared ones are text."""
    layout_field: Positive = 1
    """Which field holds a record's mark, counting from 1."""
    parse: Code | None = None
    """A function from a record's list of fields, or its JSON value, to a dict of the `columns`."""
    input_column: str | None = None
    """The name of a column to add, with the name of each record's file or partition."""
    arrival_column: str | None = None
    """The name of a column to add, with the time at which the feed took the record."""
    groups: dict[GroupName, Names] | Annotated[int, Field(ge=1, le=256)] | None = None
    """Groups with state of their own: the globs of each, of which the first to match counts.
    Or their number, for a hash of `group_by`."""
    group_by: Expression | None = None
    """What decides a record's group. By default the name of its file or partition."""
    profiles: Path | str | None = None
    """The state folder of another feed, whose profiles this one shares."""
    every: Duration = 0.1
    """How long to wait before looking for more, when there was nothing."""
    silence: Duration | None = None
    """A group that has had no input for longer than this is unhealthy."""
    history: Duration = 2_592_000
    """How long the ledger keeps a file's line, and the state keeps rejects that a step has read."""

    def validate(self) -> None:
        if self.group_by and not self.groups:
            raise CheckError("`group_by` needs `groups`: their number, or the values of each")
        if isinstance(self.groups, int) and not self.group_by:
            raise CheckError("a number of `groups` needs `group_by`, the column to hash")
        if isinstance(self.groups, dict) and not all(self.groups.values()):
            raise CheckError("each of the `groups` needs a glob, such as `*`")
        for name, value in self.options().items():
            if name in ("state", "profiles", "path", "archive") and is_remote(value):
                raise CheckError(f"`{name}` must be on this machine, or mounted on it")

    @cached_property
    def grouping(self) -> Grouping:
        if isinstance(self.groups, int):
            return Grouping({str(number): [] for number in range(self.groups)}, self.group_by)
        named = self.groups or {ONLY_GROUP: "*"}
        return Grouping({name: each(globs) for name, globs in named.items()}, self.group_by)

    def state_folder(self, run: RunContext) -> Path:
        if self.state:
            return Path(self.state)
        name = run.listed_as or f"{run.name}-{digest(run.state.name)[:8]}"
        return run.state.folder / "feeds" / (run.project.environment or "") / name

    @property
    def extra_columns(self) -> Mapping[str, str]:
        """The types of the columns that come beside a record's text."""
        return {}

    @abstractmethod
    def format_defaults(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def intake(self, reading: "Reading") -> "Intake": ...

    @abstractmethod
    def waiting(self, decoder: Decoder) -> Iterator[tuple[str, pa.Table]]:
        """For a preview: the decoded records that there are now, with the names of their inputs."""

    def read(self, context: StepContext) -> Query:
        decoder = Decoder(self._format_options(context), self.parse, self.extra_columns, context)
        decoder.group_by(self.grouping)
        context.run.memo.get(FeedSource, lambda: self)
        context.originals = {"record": TEXT_AS_READ}
        rows = context.scan(Inlet(self, decoder))
        added = filter(None, [self.input_column, self.arrival_column])
        schema.ensure_distinct([*rows.columns, *added])
        if self.input_column:
            file = context.hidden("file")
            rows = rows.apply(FileName(context.run.origins, file), [ORIGIN], {file: schema.TEXT})
            rows = rows.compute(
                {self.input_column: f"split_part({file}, {sql.literal(os.sep)}, -1)"}
            )
        if self.arrival_column:
            rows, arrival = with_arrival(rows)
            rows = rows.compute({self.arrival_column: f"make_timestamptz({arrival})"})
        return rows

    def _format_options(self, context: StepContext) -> dict[str, Any]:
        defined = options_of(self.definition, None, context) if self.definition else {}
        own = {name: getattr(self, name) for name in self.options() if name in _OF_THE_FORMAT}
        options = {**self.format_defaults(), **defined, **own}
        if not (defined.get("format") or self.format):
            implied = "fixed_width" if options.get("widths") else format_of(options.get("path", ""))
            is_delimited = options.get("delimiter") or options.get("layouts")
            options["format"] = "csv" if is_delimited else implied or options["format"]
        is_headless = not self.judges and options["format"] != "json"
        return options | ({"header": False} if is_headless else {})


class Inlet(Reader):
    endless = True

    def __init__(self, source: FeedSource, decoder: Decoder) -> None:
        self.source, self.decoder = source, decoder
        self.types = {**decoder.types, ORIGIN: schema.INTEGER, RECORD: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        self.decoder.wanted, count = columns, 0
        for name, rows in self.source.waiting(self.decoder):
            lines = batches.numbers(rows[LINE])
            origins = self.decoder.run.origins.of(name, lines, self.source.wording)
            more = {ORIGIN: origins, RECORD: batches.counting(len(rows), count)}
            yield Part(partial(batches.put, rows, more))
            count += len(rows)
