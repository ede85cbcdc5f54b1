"""JSON documents and JSON Lines."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import KW_ONLY
from decimal import Decimal
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import guessing, spans
from rowmill.connectors.blocks import (
    Block,
    BlockPart,
    as_array,
    blocks,
    count_lines,
    line_start,
    undecodable,
)
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.text_format import TextFormat
from rowmill.connectors.text_reader import TextSource, nullify
from rowmill.connectors.text_writer import TextLayout, TextSink, text_of
from rowmill.model import batches, conversion, json_faults, jsonpath, schema, session, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.jsonpath import JsonPath
from rowmill.model.operations import Part, Reach, Spread
from rowmill.model.options import Encoding, Names, each
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import step

_VALUE = "value"
"""The column of records that are not objects."""


def is_lines(path: Path | str, lines: bool | None) -> bool:
    return bool(re.search(r"(?i)\.(jsonl|ndjson)(\.gz)?$", str(path))) if lines is None else lines


def _spellings(text: str) -> set[str]:
    """The ways in which programs write this text in JSON, and the number that it may be."""
    quoted = {json.dumps(text), json.dumps(text, ensure_ascii=False)}
    number = re.findall(r"^-?[\d.]+$", text)
    return {*quoted, *(each.replace("/", "\\/") for each in quoted), *number}


def _malformed(path: Path, data: bytes, error: Exception) -> RunError:
    if limit := json_faults.too_deep(error):
        return RunError(f"{path}: {limit}")
    offset, cause = json_faults.located(error, data)
    if "trailing characters" in cause:
        cause = "JSON is malformed: trailing characters; for JSON Lines, set `lines`"
    return RunError(f"{path}, line {1 + count_lines(data[:offset])}: {cause}")


def _joined(records: list[dict[str, Any]], name: str) -> bytes:
    """JSON text cannot hold a NUL, so that can part the values."""
    return b"\0".join([record.get(name, b"null") for record in records])


def _lost_members(
    texts: Sequence[Any], records: list[dict[str, Any]], joined: dict[str, bytes | None]
) -> bool:
    """Whether the texts have a colon that no member accounts for, as when a key is repeated."""
    spare = json_faults.colons(b"".join(texts)) - sum(map(len, records))
    for name in sorted(joined, key=lambda name: joined[name] is None):
        if not spare:
            break
        spare -= json_faults.colons(joined[name] or _joined(records, name))
    return bool(spare)


@step
class ReadJson(TextSource):
    """Read JSON or JSON Lines: a row for each object, and a column for each of its members.

    A nested value stays JSON, for `extract_json` or the `->>` operator. A JSON string stays text
    unless `columns` gives it a type. A document is read whole; JSON Lines is read in batches.

    >>> _ = Path("a.json").write_text('{"data": [{"id": 1, "tags": ["x"]}, {"id": 2}]}')
    >>> show(ReadJson("a.json", loop="$.data[*]"))
    id  tags
    1   ["x"]
    2   null
    """

    _: KW_ONLY
    loop: JsonPath | None = None
    """A JSONPath to the records. By default the items of an array, or else the whole document."""
    lines: bool | None = None
    """Whether each line is a record. By default, if the name ends in `.jsonl` or `.ndjson`."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _Json(self, files, run, name)


class JsonRecords(TextFormat):
    """Values are carried as their JSON text, so that no digit is lost before a type is chosen."""

    open_ended = has_types = True

    def __init__(self, nulls: Names) -> None:
        import msgspec

        self.nulls = ["null", *chain.from_iterable(map(_spellings, each(nulls)))]
        self.members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
        self.items = msgspec.json.Decoder(list[msgspec.Raw]).decode
        self.any_value = msgspec.json.Decoder(msgspec.Raw).decode
        self.wrong_type = msgspec.ValidationError

    def load(
        self, texts: Sequence[Any], origins: pa.Array, wanted: Collection[str] | None
    ) -> pa.Table:
        columns, reasons = {ORIGIN: origins}, []
        try:
            records = list(map(self.members, texts))
        except (ValueError, RecursionError):
            records, reasons = map(list, zip(*map(self._record, texts), strict=True))
        joined: dict[str, bytes | None] = dict.fromkeys(chain.from_iterable(records))
        for name in joined:
            if schema.is_hidden(name):
                raise RunError(f"names that start with {schema.HIDDEN} are reserved: {name}")
            columns[name or "column"] = pa.nulls(len(records), pa.string())
            if wanted is None or (name or "column") in wanted:
                joined[name] = data = _joined(records, name)
                values = pc.split_pattern(as_array(data, pa.string()), "\0").values
                columns[name or "column"] = nullify(values, self.nulls)
        if not reasons and _lost_members(texts, records, joined):
            reasons = [self._record(text)[1] for text in texts]
        if reasons:
            columns[REASON] = pa.array(reasons, pa.string())
        return pa.table(columns)

    def _record(self, text: Any) -> tuple[dict[str, Any], str | None]:
        try:
            try:
                record = self.members(text)
            except self.wrong_type:
                value = self.any_value(text)
                return {} if bytes(value) == b"null" else {_VALUE: value}, None
        except (ValueError, RecursionError) as error:
            return {}, f"{json_faults.located(error, bytes(text))[1]}: {bytes(text).decode()}"
        if bytes(text).count(b":") == len(record) + b"".join(record.values()).count(b":"):
            return record, None
        return record, json_faults.repeated_key(bytes(text), nested=False)

    def profile(self, column: pa.ChunkedArray) -> guessing.Profile:
        return guessing.profile(column, guessing.JSON_SHAPES)

    def holds_text(self, name: str, column: pa.ChunkedArray) -> bool:
        return batches.contains_any(column, b'"')

    def plain(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        if kind == schema.JSON or not batches.contains_any(column, b'"'):
            return column
        if not batches.contains_any(column, b"\\"):
            return pc.ascii_trim(column, '"')
        query = (
            """SELECT CASE WHEN starts_with(raw, '"') THEN raw ->> '$' ELSE raw END FROM batch"""
        )
        return session.query(query, pa.table({"raw": column})).column(0)


class _Json(JsonRecords):
    def __init__(
        self, source: ReadJson, files: list[InputFile], run: RunContext, name: str
    ) -> None:
        super().__init__(source.nulls)
        self.source, self.files, self.origins = source, files, run.origins
        self.run, self.name, self.warn = run, name, cache(partial(run.say, name))
        if source.loop and any(is_lines(file.path, source.lines) for file in files):
            raise CheckError("`loop` is for a document; for JSON Lines, follow with extract_json")

    @property
    def reach(self) -> Reach:
        return spans.reach(self.files, self._can_cut)

    def _can_cut(self, file: InputFile) -> bool:
        return is_lines(file.path, self.source.lines) and spans.can_cut(file, self.source.encoding)

    def shares(self, size: int, spread: Spread) -> list[list[InputFile]]:
        for file in self.files:
            wording = "line" if is_lines(file.path, self.source.lines) else "record"
            self.origins.of(str(file.path), np.empty(0), wording)
        return spans.shares(self.files, self._can_cut, spans.Cutting(line_start), size, spread)

    def __reduce__(self) -> Any:
        """Its decoders cannot be pickled."""
        return _Json, (self.source, self.files, self.run, self.name)

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        for file in self.files:
            if is_lines(file.path, self.source.lines):
                for block in blocks(file, self.source.encoding, size):
                    load = partial(self._load_lines, block, columns)
                    yield BlockPart.of(block, load, fields=partial(json.loads, parse_float=Decimal))
                continue
            records, count = self._records(file), max(size // 128, 1)
            for start in range(0, len(records), count):
                some = records[start : start + count]
                numbers = start + 1 + np.arange(len(some))
                origins = self.origins.of(str(file.path), numbers, "record")
                progress = file.progress((start + len(some)) / len(records))
                yield Part(partial(self.load, some, origins, columns), progress)

    def _records(self, file: InputFile) -> Sequence[Any]:
        from jsonpath_rfc9535 import JSONPathRecursionError

        try:
            data = file.read_bytes().decode(self.source.encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise undecodable(file.path, self.source.encoding) from None
        if b"\0" in data[:4]:
            raise undecodable(file.path, self.source.encoding)
        try:
            if not data.strip():
                return []
            if self.source.loop:
                return self._looped(self.source.loop, data, file)
            return self.items(data) if data.lstrip().startswith(b"[") else [self.any_value(data)]
        except (ValueError, RecursionError, JSONPathRecursionError) as error:
            raise _malformed(file.path, data, error) from None

    def _looped(self, loop: str, data: bytes, file: InputFile) -> list[bytes]:
        path, document = jsonpath.compiled(loop), jsonpath.decoder()(data)
        if complaint := json_faults.lost_value(data, document):
            raise RunError(f"{file.path}: {complaint}")
        found = path.find(document).values()
        if not found:
            self.warn(f"the loop {loop} finds nothing in {file.path}")
        elif path.singular_query() and isinstance(found[0], list | None):
            found = found[0] or []  # $.data, where $.data[*] was meant, can only mean the items.
        return list(map(jsonpath.encoder(), found))

    def _load_lines(self, block: Block, wanted: Collection[str] | None) -> pa.Table:
        block.check_encoding()
        lines = block.data.splitlines()
        filled = np.fromiter(map(bool, map(bytes.strip, lines)), bool, len(lines))
        origins = self.origins.of(str(block.path), block.numbers()[filled])
        return self.load(list(filter(bytes.strip, lines)), origins, wanted)


@step
class WriteJson(TextSink):
    """Write an array of objects, or JSON Lines.

    >>> _ = run(Rows(id=[1], note=[None]) >> WriteJson("a.jsonl"))
    >>> Path("a.jsonl").read_text()
    '{"id":1,"note":null}\\n'
    """

    _: KW_ONLY
    lines: bool | None = None
    """Whether each line is a record. By default, if the name ends in `.jsonl` or `.ndjson`."""
    under: str | None = None
    """Put the array in an object, under this name."""

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        members = {name: (sql.name(name), kind) for name, kind in rows.columns.items()}
        for name, declared in self.columns.items():
            if conversion.column(declared).format:
                members[name] = text_of(rows, name, self.columns), schema.TEXT
        record, end = conversion.json_object(members), self.line_end
        if is_lines(self.path, self.lines):
            if self.under is not None:
                raise CheckError("JSON Lines has no array to put `under` a name")
            return TextLayout.of(rows, f"{record} || {sql.literal(end)}")
        line = f"{sql.literal(',' + end)} || {record}"
        head, tail = "[", "]"
        if self.under is not None:
            head, tail = f"{{{jsonpath.encoder()(self.under).decode()}:[", "]}"
        return TextLayout.of(rows, line, head=head, tail=f"{end}{tail}{end}", separator=",")
