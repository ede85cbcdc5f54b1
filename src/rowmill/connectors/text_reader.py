"""The reading path of every format whose values arrive as text: guess, convert, reject."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, replace
from functools import cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.connectors.file_source import FileSource, InputFile, numbered_apart
from rowmill.connectors.notations import unmarked
from rowmill.connectors.rewriting import Rewriter, is_open, may_mislead
from rowmill.connectors.survey import Survey
from rowmill.connectors.text_format import SAMPLE_BYTES, TextFormat
from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.context import Notes, RunContext
from rowmill.model.conversion import Column, Declared
from rowmill.model.errors import RunError
from rowmill.model.operations import Part, Reach, Reader, Retyped, Spread
from rowmill.model.options import Names
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN, REASON, TEXT
from rowmill.model.step import REJECTS, step

_WITH_SECONDS = {schema.TIMESTAMP: 19, schema.TIMESTAMPTZ: 20}
_SAMPLE = 512
_GUESSED = " (the type is a guess: declare it in `columns`, or list the value in `nulls`)"


@step
class TextSource(FileSource):
    _: KW_ONLY
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Types by column name. A value that does not fit rejects its row."""
    guess: bool = True
    """Whether other columns get the type that their values suggest, or are text."""
    nulls: Names = Field(default_factory=list)
    """The texts that mean null, such as `NA`. An empty field always does."""

    @abstractmethod
    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat: ...

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        run, name = context.run, context.owner.name
        make = cache(partial(self.text_format, files, run, name))
        if not files and not make().names():
            context.require_data()
        by_path = {str(file.path): file for file in files}

        rewriters: dict[str, Rewriter] = {}

        def rewriter(path: str) -> Rewriter:
            quiet = replace(run, reporter=Notes())  # What the file has to tell is told once.
            alone = (
                make if len(files) == 1 else partial(self.text_format, [by_path[path]], quiet, name)
            )
            return Rewriter(by_path[path].path, alone, partial(run.say, name))

        def rewriter_of(batch: pa.Table) -> Rewriter:
            path = run.origins.split(batch[ORIGIN][:1])[0][0].as_py()
            return rewriters.get(path) or rewriters.setdefault(path, rewriter(path))

        return read_text(
            context, make, self.columns, guess=self.guess, rewriter_of=rewriter_of, files=files
        )


def read_text(
    context: StepContext,
    make_format: Callable[[], TextFormat],
    declared: Mapping[str, Declared],
    *,
    guess: bool = True,
    rewriter_of: Callable[[pa.Table], Rewriter] | None = None,
    files: Collection[InputFile] = (),
) -> Query:
    run = context.run
    survey = run.memo.get(
        (context.owner, "survey", *files),
        lambda: Survey(make_format(), declared, guess, run.batch_bytes, rewriter_of, run),
    )
    reader = TextReader(survey)
    if REJECTS in context.ports_read:
        context.originals = {reader.labels[name]: context.hidden("text") for name in reader.kinds}
        reader.keep_text(dict(zip(reader.kinds, context.originals.values(), strict=True)))
    return context.scan(reader)


class TextReader(Reader):
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.kinds = survey.kinds()
        self.open_ended = survey.text.open_ended
        spelt = [survey.spelling.get(name.lower(), name) for name in self.kinds]
        self.labels = dict(zip(self.kinds, numbered_apart(spelt), strict=True))
        self.texts: dict[str, str] = {}
        typed = {self.labels[name]: kind for name, kind in self.kinds.items()}
        self.types = {**typed, ORIGIN: schema.INTEGER, REASON: TEXT}
        for name, column in survey.declared.items():
            conversion.from_text(sql.name(name), column)  # Fails the check if the options clash.

    def keep_text(self, hidden: dict[str, str]) -> None:
        """Also give each column as it was written, for rejects."""
        self.texts = hidden
        self.types = {**self.types, **dict.fromkeys(hidden.values(), TEXT)}

    def settle(self) -> bool:
        self.survey.settle()
        return self.survey.kinds() != self.kinds

    @property
    def reach(self) -> Reach:
        return self.survey.text.reach

    def size(self) -> int:
        return sum(file.size for file in self.survey.text.files)

    def shares(self, size: int, spread: Spread) -> Sequence[Any]:
        shares = self.survey.text.shares(size, spread)
        # How a file writes its numbers and dates is found here once, and not by every task.
        for file in (
            each for share in shares for each in share if each.span and each.span.line == 1
        ):
            head = self.narrowed([file])
            head.survey.size = SAMPLE_BYTES
            with suppress(Retyped, RunError, StopIteration):  # The task will meet it too.
                next(head.parts(self.types)).load()
        return shares

    def narrowed(self, share: Any) -> "TextReader":
        part = copy.copy(self)
        part.survey = self.survey.narrowed(share)
        return part

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        # What is declared is tested whether or not it is read, and so is all that a reject shows.
        names = [
            name
            for name, kind in self.kinds.items()
            if self.labels[name] in columns
            or self.texts
            or (name.lower() in self.survey.declared and kind != TEXT)
        ]
        integers = [] if self.texts else list(filter(self._is_plain_integer, names))
        for part in self.survey.text.typed_parts(names, self.survey.size, integers):
            yield Part(partial(self._load, part, names), part.progress)

    def _is_plain_integer(self, name: str) -> bool:
        return self.kinds[name] == schema.INTEGER and self._target(name).is_plain

    def _load(self, part: Part, names: list[str]) -> pa.Table:
        batch = part.load()
        if any(not schema.is_hidden(n) and n not in self.kinds for n in batch.column_names):
            self.survey.settle()
            raise Retyped
        nothing = pa.chunked_array([pa.nulls(len(batch), pa.string())])
        raw = {name: batch[name] if name in batch.column_names else nothing for name in names}
        texts, plain, typed = {}, {}, dict(raw)
        for name in names:
            if raw[name].type != pa.int64():
                texts[name] = self.survey.text.plain(raw[name], self.kinds[name])
                rewritten = partial(self.survey.rewritten, name, batch)
                plain[name], typed[name] = _attempted(texts[name], self._target(name), rewritten)
                seen = raw[name] if plain[name] is texts[name] else plain[name]
                if self.survey.is_guessed(name) and not self._is_borne_out(name, typed[name], seen):
                    self._verify(name, raw[name], batch)
            if name in self.survey.misleading and self.kinds[name] != TEXT:
                raise Retyped

        reasons = batch[REASON] if REASON in batch.column_names else nothing
        slow = {self.labels[name]: name for name in names if typed[name] is None}
        guessed = {label for label, name in slow.items() if self.survey.is_guessed(name)}
        given = {label: (plain[name], self._target(name)) for label, name in slow.items()}
        converted, reasons = _slowly(given, reasons, guessed)
        typed |= {name: converted[label] for label, name in slow.items()}
        columns = {self.labels[name]: column for name, column in typed.items()}
        kept = {hidden: texts[name] for name, hidden in self.texts.items()}
        return pa.table({**columns, **kept, ORIGIN: batch[ORIGIN], REASON: reasons})

    def _is_borne_out(self, name: str, typed: pa.ChunkedArray | None, raw: pa.ChunkedArray) -> bool:
        if self.kinds[name] == TEXT:
            return not self.survey.is_in_doubt(name)
        return _prints_back(typed, raw)

    def _verify(self, name: str, column: pa.ChunkedArray, batch: pa.Table) -> None:
        survey, kind = self.survey, self.kinds[name]
        if not survey.settled and not survey.fits(name, column, kind, batch):
            survey.settle()
        if survey.settled and survey.kind(name) != kind:
            raise Retyped

    def _target(self, name: str) -> Column:
        guessed = conversion.column(schema.type_name(self.kinds[name]))
        return self.survey.declared.get(name.lower(), guessed)


Texts = Mapping[str, tuple[pa.ChunkedArray, Column]]
"""Columns of text, each with the type that it is to have."""


def as_typed(
    texts: Texts, reasons: pa.ChunkedArray, rewriters: Mapping[str, Rewriter]
) -> dict[str, pa.ChunkedArray]:
    """The columns in their types, and REASON: the one given, or else why a value does not fit."""
    typed, slow = {}, {}
    for name, (given, target) in texts.items():
        rewritten = None
        if name in rewriters and is_open(target):
            rewritten = partial(rewriters[name].plain, name, kind=target.kind)
        plain, typed[name] = _attempted(given, target, rewritten)
        if typed[name] is None:
            slow[name] = plain, target
    converted, reasons = _slowly(slow, reasons)
    return typed | converted | {REASON: reasons}


def _attempted(
    texts: pa.ChunkedArray,
    target: Column,
    rewritten: Callable[[pa.ChunkedArray], pa.ChunkedArray] | None,
) -> tuple[pa.ChunkedArray, pa.ChunkedArray | None]:
    """The texts in plain form, and their values if Arrow can convert them all."""
    values = _quickly(texts, target)
    if rewritten and (values is None or may_mislead(texts, target.kind)):
        plain = rewritten(texts)
        return plain, values if plain is texts else _quickly(plain, target)
    return texts, values


def _slowly(
    texts: Texts, reasons: pa.ChunkedArray, guessed: Collection[str] = ()
) -> tuple[dict[str, pa.ChunkedArray], pa.ChunkedArray]:
    columns = {}
    for name, (given, target) in texts.items():
        complaint = conversion.complaint(name, "text", TEXT, target, "value")
        query = f"""
            SELECT value, {complaint} || {sql.literal(_GUESSED if name in guessed else "")}
            FROM (SELECT text, {conversion.from_text("text", target)} AS value FROM batch)
        """
        columns[name], faults = _once_for_each(query, given).columns
        reasons = pc.coalesce(reasons, faults) if faults.null_count < len(faults) else reasons
    return columns, reasons


def _once_for_each(query: str, texts: pa.ChunkedArray) -> pa.Table:
    """Dates and codes tend to repeat, and finding that out is far quicker than converting them."""
    if len(texts) < _SAMPLE * 4 or len(pc.unique(texts[:_SAMPLE])) > _SAMPLE // 2:
        return session.query(query, pa.table({"text": texts}))
    coded = batches.whole(texts).dictionary_encode()
    return session.query(query, pa.table({"text": coded.dictionary})).take(coded.indices)


def _quickly(texts: pa.ChunkedArray, target: Column) -> pa.ChunkedArray | None:
    """Convert with Arrow, where that is sure to give what `conversion.from_text` would."""
    kind = target.kind
    if kind == TEXT:
        return texts
    arrow_type = session.arrow_type(kind)
    if texts.null_count == len(texts):
        return pa.chunked_array([pa.nulls(len(texts), arrow_type)])
    if target.format:
        return None
    if schema.is_number(kind) and not target.is_plain:
        if (plain := unmarked(texts, *target.marks[:2])) is None:
            return None
        texts = plain
    with suppress(pa.ArrowInvalid):
        if kind == schema.FLOAT:
            values = texts.cast(arrow_type)
            return values if pc.all(pc.is_finite(values)).as_py() else None
        # Arrow would take an hour with no minutes, and anything that is shorter may be one.
        if kind in _WITH_SECONDS and pc.min(pc.binary_length(texts)).as_py() >= _WITH_SECONDS[kind]:
            return texts.cast(arrow_type)
        is_exact = kind == schema.INTEGER or schema.scale_of(kind) is not None
        # Arrow would take 0x1F and 1e3.
        if kind in (schema.DATE, schema.BOOLEAN) or (
            is_exact and not batches.contains_any(texts, b"xXeE")
        ):
            return texts.cast(arrow_type)
    return None


def _prints_back(values: pa.ChunkedArray | None, raw: pa.ChunkedArray) -> bool:
    """Whether values are written just as their type prints them, which bears out a guess."""
    if values is None or pa.types.is_floating(values.type) or pa.types.is_timestamp(values.type):
        return False
    return bool(raw.null_count == len(raw) or values.cast(pa.string()).equals(raw))


def nullify(column: pa.Array, nulls: Collection[str]) -> pa.Array:
    """The column with null in place of these texts."""
    if not nulls:
        return column
    listed = pc.is_in(column, batches.texts(list(nulls)))
    return pc.if_else(listed, pa.nulls(len(column), pa.string()), column)
