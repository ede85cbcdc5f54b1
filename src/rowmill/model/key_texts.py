"""The one text for a key from which its digest is made. Stored state depends on every byte."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.query import Query
from rowmill.model.session import Types
from rowmill.model.shortcuts import Shortcut

SHORT = 15
"""So many bytes and their count fit in a digest, which saves hashing phone numbers and most ids."""
_SEPARATOR, _SECOND = "\x1f", 10**6
_TIMES = (schema.TIMESTAMP, schema.TIMESTAMPTZ)


def digest_sql(columns: Types) -> str:
    """SQL for what `Digests.of` takes: a short key as it is, and any other's MD5."""
    if _are_plain(columns):
        return f"md5({_joined(columns)})"
    hashed = f"md5({key_text(columns)})"
    if len(columns) != 1:
        return hashed
    [(column, kind)] = columns.items()
    if kind != schema.TEXT and not schema.is_integer(kind):
        return hashed
    value = sql.name(column)
    fits = f"strlen({value}) <= {SHORT}"
    fits = fits if kind == schema.TEXT else f"{value} BETWEEN 0 AND {'9' * SHORT}"
    return f"CASE WHEN {fits} THEN CAST({value} AS VARCHAR) ELSE {hashed} END"


def digested(rows: Query, columns: Types) -> tuple[Query, str]:
    """The rows with a column of what `digest_sql` gives, and its name."""
    digest = rows.context.hidden("digest")
    return rows.compute_quickly(digest, digest_sql(columns), _shortcut(columns)), digest


def _shortcut(columns: Types) -> Shortcut | None:
    if _are_plain(columns):
        return _Joining(columns)
    return _ShortTexts(*columns) if [*columns.values()] == [schema.TEXT] else None


@dataclass(frozen=True)
class _ShortTexts:
    """Gives the column as it is, if every text in it is short."""

    column: str

    def values(self, batch: pa.Table, *, are_read: bool) -> pa.ChunkedArray | None:
        texts = batch[self.column]
        is_short = not texts.null_count and batches.text_lengths(texts).max() <= SHORT
        return texts if is_short else None


def _are_plain(columns: Types) -> bool:
    return len(columns) > 1 and {*columns.values()} <= {schema.TEXT, schema.INTEGER, *_TIMES}


def _joined(columns: Types) -> str:
    """SQL for a text that is shorter than `key_text`, and so quicker to hash, where one will do.

    Any other key has more separators than that, which keeps the two kinds apart.
    """
    parts, separator = [], sql.literal(_SEPARATOR)
    for value, kind in zip(map(sql.name, columns), columns.values(), strict=True):
        if kind == schema.TEXT:
            parts.append(f"CASE WHEN NOT contains({value}, {separator}) THEN {value} END")
        elif kind in _TIMES:
            since = f"epoch_us({value})"
            parts.append(f"CASE WHEN {since} % {_SECOND} = 0 THEN {since} // {_SECOND} END")
        else:
            parts.append(value)
    other = f"{sql.literal(_SEPARATOR * len(columns))} || {key_text(columns)}"
    return f"coalesce({f' || {separator} || '.join(parts)}, {other})"


@dataclass(frozen=True)
class _Joining:
    """Makes the texts of `_joined` in Arrow, if all are of the short kind."""

    columns: Types

    def values(self, batch: pa.Table, *, are_read: bool) -> pa.ChunkedArray | None:
        parts = [_part(batch[name], kind) for name, kind in self.columns.items()]
        if any(each is None for each in parts):
            return None
        texts = pc.binary_join_element_wise(*parts, batches.text(_SEPARATOR))
        return session.query("SELECT md5(key) FROM batch", pa.table({"key": texts})).column(0)


def _part(values: pa.ChunkedArray, kind: str) -> pa.ChunkedArray | None:
    if values.null_count:
        return None
    if kind == schema.TEXT:
        return None if batches.contains_any(values, _SEPARATOR.encode()) else values
    if kind in _TIMES:  # Infinity is no whole number of seconds.
        seconds = batches.numbers(values) // _SECOND
        if (seconds * _SECOND != batches.numbers(values)).any():
            return None
        values = pa.chunked_array([batches.integers(seconds)])
    return batches.as_text(values)


def key_text(columns: Types) -> str:
    """SQL for the columns as one text. Lengths tell ('ab', 'c') from ('a', 'bc'), null from ''."""
    parts = []
    for column, kind in columns.items():
        value = sql.name(column)
        text = conversion.to_text(f"({value} + 0)" if schema.is_float(kind) else value, kind)
        if kind in (schema.TIMESTAMP, schema.TIMESTAMPTZ):
            parts.append(f"epoch_us({value}), CASE WHEN isinf({value}) THEN {text} END, ','")
        elif schema.is_integer(kind) or kind == schema.DATE:
            parts.append(f"{value}, ','")
        elif len(columns) == 1:
            return f"coalesce({text} || ',', '')"
        else:
            parts.append(f"strlen({text}), ':', {text}, ','")
    return f"concat({', '.join(parts) or sql.literal('')})"
