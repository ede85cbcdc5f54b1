"""From the text of files and messages to typed records, by the readers that flows use."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.blocks import BlockPart
from rowmill.connectors.definitions import file_step
from rowmill.connectors.delimited import Delimited, ReadCsv
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.fixed_width import ReadFixedWidth
from rowmill.connectors.json_files import ReadJson
from rowmill.connectors.rewriting import Rewriter
from rowmill.connectors.text_format import TextFormat
from rowmill.connectors.text_reader import as_typed
from rowmill.engine.failures import cause_of
from rowmill.feeds.grouping import Grouping
from rowmill.model import batches, conversion, expression, schema, session, sql
from rowmill.model.errors import CheckError, RowmillError, unknown
from rowmill.model.evaluation import FAILURE, evaluate
from rowmill.model.origins import parted
from rowmill.model.query import StepContext
from rowmill.model.schema import HIDDEN, ORIGIN, REASON, TEXT
from rowmill.steps.python import called, columns_of, rows_of
from rowmill.steps.python_values import as_declared

LINE = HIDDEN + "line"
"""A record's number in its input."""
GROUP = HIDDEN + "group"
"""The place of a record's group among them all, if records decide it."""
TEXT_AS_READ, HEAD = HIDDEN + "record", HIDDEN + "head"
"""For a record that is rejected: its text, and the header that it came under."""
BYTES_AS_READ = HIDDEN + "bytes"
"""And its bytes, if they are no text."""


class Unreadable(Exception):
    """A file cannot be cut into records."""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except RowmillError as error:
        raise Unreadable(error.cause) from None
    except (OSError, pa.ArrowInvalid) as error:
        raise Unreadable(cause_of(error)) from None


@dataclass(frozen=True)
class Piece:
    """Some records of a file, not yet decoded. Pieces may be decoded side by side."""

    last_line: int
    decode: Callable[[], pa.Table]


class _AnyCase(set[str]):
    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())


class Decoder:
    """Gives the wanted columns with LINE, REASON, TEXT_AS_READ, HEAD, and perhaps GROUP."""

    def __init__(
        self,
        options: Mapping[str, Any],
        parse: Callable[[Any], Any] | None,
        extras: Mapping[str, str],
        context: StepContext,
    ) -> None:
        self.run, self.context, self.parse, self.extras = context.run, context, parse, extras
        self.reader = _reader(options)
        names = [*getattr(self.reader, "widths", ())]
        names += [name for each in getattr(self.reader, "layouts", {}).values() for name in each]
        declared = dict.fromkeys([] if parse else names, "text") | self.reader.columns
        for name in self.reader.columns if names and not parse else ():
            if name not in names:
                raise CheckError(f"the records have {unknown('field', name, names)}")
        if not declared:
            raise CheckError(
                "a feed cannot guess its `columns`; `rowmill schema FILE` proposes them"
            )
        self.targets = {name: conversion.column(each) for name, each in declared.items()}
        for name, target in self.targets.items():
            conversion.from_text(sql.name(name), target)  # Fails the check if the options clash.
        schema.ensure_distinct([*declared, *extras])
        schema.ensure_allowed([*declared, *extras])
        self.columns = {name: target.kind for name, target in self.targets.items()} | dict(extras)
        self.types = {**self.columns, **dict.fromkeys((REASON, TEXT_AS_READ, HEAD), TEXT)}
        self.types[BYTES_AS_READ] = "BLOB"
        self.wanted: Collection[str] = self.types
        self._group: tuple[Grouping, expression.Term] | None = None
        self._calling = Lock()
        if parse:
            _check_takes_one(parse)

    def group_by(self, grouping: Grouping) -> None:
        if grouping.by:
            column = schema.find(grouping.by, self.columns)
            text = sql.name(column) if column else grouping.by
            term = expression.compile_expression(text, self.columns, self.context.bindings)
            self._group = grouping, term

    @cached_property
    def names(self) -> list[str]:
        """What is declared is tested whether or not it is read."""
        wanted = {*self.wanted, *(self._group[1].uses if self._group else ())}
        return [n for n, target in self.targets.items() if n in wanted or target.kind != TEXT]

    def pieces(self, file: InputFile) -> Iterator[Piece]:
        even = file.size // (file.size // self.run.batch_bytes + 1) + 1024
        size = self.run.batch_bytes if file.path.suffix == ".gz" else even
        rewriter = None
        for text, part in self.parts(self.reader, file, size):
            rewriter = rewriter or self._rewriter(file, text)
            yield Piece(part.last_line, partial(self._of_file, text, part, rewriter))

    def _rewriter(self, file: InputFile, text: TextFormat) -> Rewriter:
        return Rewriter(file.path, lambda: text, partial(self.run.say, self.context.owner.name))

    def parts(self, reader: Any, file: InputFile, size: int) -> Iterator[tuple[TextFormat, Any]]:
        with _reading():
            if isinstance(reader, ReadCsv):
                text: TextFormat = Delimited(
                    reader, [file], self.run, self.context.owner.name, fixed=True
                )
            else:
                text = reader.text_format([file], self.run, self.context.owner.name)
            for name in self.targets if text.names() and not self.parse else ():
                if not schema.find(name, text.names()):
                    raise Unreadable(f"{file.path} has {unknown('column', name, text.names())}")
            for part in text.parts(_AnyCase(map(str.lower, self.names)), size):
                yield text, part

    def decoded(
        self, text: TextFormat, part: BlockPart, rewriter: Rewriter | None = None
    ) -> pa.Table:
        """The declared columns, LINE and REASON. Only a whole file can settle a notation."""
        return self._parsed(part) if self.parse else self._converted(text, part, rewriter)

    def _of_file(self, text: TextFormat, part: BlockPart, rewriter: Rewriter) -> pa.Table:
        def texts(lines: np.ndarray) -> pa.Array:
            records, starts = part.records()
            own = records.take(batches.integers(starts.searchsorted(lines)))
            return pc.ascii_rtrim(own, "\r\n")

        return self.completed(self.decoded(text, part, rewriter), texts, part.head)

    def completed(
        self, rows: pa.Table, texts: Callable[[np.ndarray], pa.Array], head: str
    ) -> pa.Table:
        """Decoded rows with the rest of their columns. `texts` gives the records at some lines."""
        rows = _all_or_none(self._grouped(rows)) if rows else rows
        bad = batches.truths(rows[REASON].is_valid())
        kept = texts(batches.numbers(rows[LINE])[bad]) if bad.any() else batches.texts([])
        places = np.where(bad, np.cumsum(bad) - 1, -1)
        heads = batches.texts([head]).take(batches.places(np.minimum(places, 0)))
        more = {TEXT_AS_READ: kept.take(batches.places(places)), HEAD: heads}
        return batches.put(rows, {**more, BYTES_AS_READ: pa.nulls(len(rows), pa.binary())})

    def _converted(self, text: TextFormat, part: BlockPart, rewriter: Rewriter | None) -> pa.Table:
        with _reading():
            batch = part.load()
        nothing, lines = (
            pa.chunked_array([pa.nulls(len(batch), pa.string())]),
            parted(batch[ORIGIN])[1],
        )
        reasons = batch[REASON] if REASON in batch.column_names else nothing
        if text.open_ended and "value" in batch.column_names:
            reasons = pc.coalesce(reasons, _unless_objects(part, lines))
        texts, rewriters = {}, {}
        for name in self.names:
            spelt = [batch[each] for each in batch.column_names if each.lower() == name.lower()]
            column = pc.coalesce(*spelt) if len(spelt) > 1 else [*spelt, nothing][0]
            texts[name] = text.plain(column, self.targets[name].kind), self.targets[name]
            if rewriter and text.holds_text(name, column):
                rewriters[name] = rewriter
        with _reading():
            return pa.table({**as_typed(texts, reasons, rewriters), LINE: lines})

    def _parsed(self, part: BlockPart) -> pa.Table:
        with _reading():
            records, lines = part.records()
        filled = np.flatnonzero(~batches.truths(pc.utf8_is_space(records)))
        texts = records.take(batches.integers(filled)).to_pylist()
        with self._calling:
            made, parents, reasons = called(partial(self._parse, part), texts, self.run.stopping)
        numbers = batches.integers(lines[filled][batches.numbers(parents)])
        given = pa.table({LINE: numbers, REASON: reasons}), columns_of(made)
        return as_declared(self.targets, given)

    def _parse(self, part: BlockPart, text: str) -> Any:
        assert self.parse
        made = self.parse(part.fields(text))
        rows = [made] if type(made) is dict else rows_of(made)
        for row in rows:
            if not row.keys() <= self.targets.keys():
                name = next(name for name in row if name not in self.targets)
                raise ValueError(f"`columns` has {unknown('column', str(name), self.targets)}")
        return made if type(made) is dict else rows

    def _grouped(self, rows: pa.Table) -> pa.Table:
        if not self._group:
            return rows
        grouping, term = self._group
        found = evaluate({"value": term}, rows, self.columns)
        homeless = f"CASE WHEN number IS NULL THEN 'no group takes ' || {sql.shown('value')} END"
        query = f"""
            SELECT coalesce(number, 0), coalesce({FAILURE}, {homeless})
            FROM (SELECT *, {grouping.number("value", term.type)} AS number FROM batch)
        """
        numbers, reasons = session.query(query, found).columns
        return batches.put(rows, {GROUP: numbers, REASON: pc.coalesce(rows[REASON], reasons)})


def _all_or_none(rows: pa.Table) -> pa.Table:
    """Of a record that became several rows, some of them bad, only the first bad one."""
    lines, bad = batches.numbers(rows[LINE]), batches.truths(rows[REASON].is_valid())
    if not bad.any() or np.diff(lines).all():
        return rows
    spoilt, firsts = np.unique(lines[bad], return_index=True)
    kept = ~np.isin(lines, spoilt)
    kept[np.flatnonzero(bad)[firsts]] = True
    return rows.filter(batches.flags(kept))


def _reader(options: Mapping[str, Any]) -> Any:
    given = {"path": "records", **options}
    if given["format"] not in ("csv", "json", "fixed_width"):
        raise CheckError(f"a feed reads csv, JSON Lines and fixed width, not {given['format']}")
    reader = file_step("read", given | ({"lines": True} if given["format"] == "json" else {}))
    assert isinstance(reader, ReadCsv | ReadJson | ReadFixedWidth)
    if isinstance(reader, ReadCsv) and reader.backslashes:
        raise CheckError("a feed cannot read with `backslashes`")
    if isinstance(reader, ReadCsv) and (reader.layouts or not reader.header):
        reader = reader._copy(delimiter=reader.delimiter_of([]))
    return reader


def _check_takes_one(parse: Callable[..., Any]) -> None:
    try:
        inspect.signature(parse).bind([])
    except TypeError as error:
        raise CheckError(f"`parse` must take a record's fields: {error}") from None
    except ValueError:
        pass  # Some built-in functions do not say what they take.


def _unless_objects(part: BlockPart, lines: pa.Array) -> pa.Array:
    """A reason for each JSON record that is no object, as all its columns would be null."""
    records, numbers = part.records()
    own = records.take(batches.integers(numbers.searchsorted(batches.numbers(lines))))
    reasons = batches.texts([None, "the record is no JSON object"])
    return pc.if_else(pc.starts_with(pc.utf8_ltrim_whitespace(own), "{"), *reasons)
